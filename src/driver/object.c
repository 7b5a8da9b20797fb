// Building a file's device code for the GPU and the CPU, and joining it with the host code in one object.
#include "abi/abi.h"
#include "driver/architecture.h"
#include "driver/driver.h"
#include "runtime/gpu/builtin_source.h"
#include "runtime/gpu/nvrtc.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EMBED(name, path)                                                                                              \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");                              \
  extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)
EMBED(abi_h, "abi/abi.h");
EMBED(prelude_gpu_h, "abi/prelude_gpu.h");
EMBED(prelude_cpu_h, "abi/prelude_cpu.h");
EMBED(prelude_math_h, "abi/prelude_math.h");
EMBED(prelude_text_h, "abi/prelude_text.h");
EMBED(prelude_wmma_h, "abi/prelude_wmma.h");
EMBED(prelude_check_h, "abi/prelude_check.h");
EMBED(entry_h, "abi/entry.h");

#define RUNTIME_SYMBOL "cufc_runtime_missing__link_with_cufc_or_add_the_output_of_cufc_libs"
#define FLANG_SYMBOL "cufc_uses_flang"

typedef struct {
  int architecture, variant;
  const char *symbol;
} Cubin;
typedef VEC(Cubin) CubinList;

// With no source to compile later, a launch that breaks variant 0's assumptions needs a cubin that makes none.
static CubinList choose_cubins(const char *source_path, const Translation *translation) {
  CubinList cubins = {0};
  if (translation->imports && options.no_jit)
    fatal_at(NOWHERE,
             "'%s' calls a device procedure known only by its interface, which is linked at run time: "
             "put it in a module, or drop -gpu=nojit",
             source_path);
  if (translation->imports) return cubins;
  ArchitectureList architectures = choose_architectures();
  FOR_EACH(architecture, architectures) {
    if (!check_features(architecture)) continue;
    PUSH(cubins, (Cubin){architecture, 0, format("cufc_cubin_%d", architecture)});
    if (options.no_jit)
      PUSH(cubins, (Cubin){architecture, CUFC_VARIANT_ANY, format("cufc_cubin_%d_any", architecture)});
  }
  return cubins;
}

// These travel with the source, for the variants that the runtime compiles.
static StringList gpu_options(void) {
  StringList list = split_words("--disable-warnings");
  if (options.gpu_debug)
    PUSH(list, "--device-debug");
  else if (!options.no_line_info)
    PUSH(list, "-lineinfo");
  if (options.fast_math) PUSH(list, "--use_fast_math");
  if (options.no_fma || !options.fast_math) PUSH(list, "--fmad=false"); // see pass_fuse
  if (options.no_fma) PUSH(list, "-DCUFC_NO_FMA");
  if (options.flush_to_zero) PUSH(list, "--ftz=true");
  if (options.most_registers) PUSH(list, format("--maxrregcount=%s", options.most_registers));
  return list;
}

static const char *with_prelude(const char *target_prelude, const char *image, const Translation *translation) {
  return format("%s%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s", translation->exports_to_c ? EXPORTS_MARK : "", abi_h,
                target_prelude, prelude_math_h, prelude_text_h, translation->uses_wmma ? prelude_wmma_h : "",
                options.checks ? prelude_check_h : "", entry_h, image, translation->device_c);
}

// The bytes that it names are added when it is assembled, so the C compiler need not wait for NVRTC.
static const char *image_record(const char *source_path, CubinList cubins) {
  Text c = {0};
  text_add(&c, "#pragma GCC visibility push(hidden)\nextern const char cufc_gpu_source[];\n");
  FOR_EACH(cubin, cubins) text_printf(&c, "extern const unsigned char %s[], %s_end[];\n", cubin.symbol, cubin.symbol);
  text_add(&c, "#pragma GCC visibility pop\nstatic const CufcCubin cufc_cubins[] = {");
  FOR_EACH(cubin, cubins)
    text_printf(&c, "{%d, %s, %s_end, %d}, ", cubin.architecture, cubin.symbol, cubin.symbol, cubin.variant);
  text_add(&c, "{0}};\nstatic const char *const cufc_gpu_options[] = {");
  StringList list = gpu_options();
  FOR_EACH(option, list) text_printf(&c, "\"%s\", ", option);
  text_printf(&c,
              "0};\nstatic const CufcLinkage cufc_linkage;\nstatic CufcImage cufc_image = {CUFC_ABI_VERSION, %s, "
              "%s, cufc_gpu_options, cufc_cubins, %d, &cufc_linkage, 0, %d};\n",
              c_string_literal(source_path, strlen(source_path)), options.no_jit ? "0" : "cufc_gpu_source",
              cubins.count, !options.no_jit && !options.fast_math && !options.gpu_debug);
  return c.data;
}

static StringList c_command(const char *flags, const char *input, const char *output) {
  const char *compiler = getenv("CUFC_CC");
  StringList command = {0};
  PUSH(command, compiler && *compiler ? compiler : "cc");
  push_all(&command, split_words(flags));
  FOR_EACH(word, options.words) {
    bool names_processor = starts_with(word.text, "-march=") || starts_with(word.text, "-mcpu=") ||
                           starts_with(word.text, "-mtune=") || starts_with(word.text, "-mavx");
    if (word.kind == WORD_FLAG && names_processor) PUSH(command, word.text);
  }
  PUSH(command, input);
  PUSH(command, "-o");
  PUSH(command, output);
  return command;
}

static const char *in_build(const DeviceBuild *build, const char *name) {
  return format("%s/%s", build->directory, name);
}

static const char *quoted(const char *path) { return c_string_literal(path, strlen(path)); }

static pid_t start_c_compiler(const DeviceBuild *build, CubinList cubins) {
  const char *text = with_prelude(prelude_cpu_h, image_record(build->source_path, cubins), build->translation);
  const char *level = options.optimization > 2                 ? "-O3 -funroll-loops"
                      : options.optimization == 2              ? "-O3"
                      : options.debug && !options.optimization ? "-O0"
                                                               : "-O2";
  // gcc 12's straight-line vectorizer drops the rounding in double to float to double.
  const char *flags = format(
      "-S -std=gnu11 -fPIC -fno-strict-aliasing -fno-math-errno -ffp-contract=off -fno-tree-slp-vectorize -w %s %s",
      level, options.debug ? "-g" : "");
  StringList command =
      c_command(flags, write_generated(build->directory, build->source_path, ".c", text), in_build(build, "cpu.s"));
  PUSH(command, format("-ffile-prefix-map=%s=%s", build->directory, directory_of(build->source_path)));
  return process_start(command, in_build(build, "cpu.log"));
}

static bool build_cubin(const DeviceBuild *build, const char *source, Cubin wanted, Text *data) {
  StringList list = gpu_options();
  PUSH(list, format("-DCUFC_VARIANT=%d", wanted.variant));
  if (options.ptx_info) PUSH(list, "--ptxas-options=-v");
  PUSH(list, NULL);
  char *cubin, *log;
  size_t size;
  const char *name = format("%s.cufc.cu", stem_of(build->source_path));
  bool built = cufc_nvrtc_compile(source, name, list.items, wanted.architecture, NVRTC_CUBIN, &cubin, &size, &log) == 0;
  if (built) {
    const char *path = in_build(build, wanted.symbol);
    write_file(path, cubin, size);
    text_printf(data, ".balign 16\n%s: .incbin %s\n%s_end:\n", wanted.symbol, quoted(path), wanted.symbol);
    if (options.ptx_info) fputs(log, stderr);
  } else {
    write_text(in_build(build, "gpu.log"), log);
  }
  free(cubin);
  free(log);
  return built;
}

DeviceBuild device_build_start(const char *source_path, const char *directory, const Translation *translation) {
  DeviceBuild build = {.source_path = source_path, .directory = directory, .translation = translation, .data = ""};
  if (!translation->device_c) return build;
  CubinList cubins = choose_cubins(source_path, translation);
  if (options.ptx_info && !cubins.count && !translation->imports)
    warning_at(NOWHERE, "-gpu=ptxinfo has nothing to report until a GPU is named, as by -gpu=cc90");
  build.c_compiler = start_c_compiler(&build, cubins);

  const char *source = with_prelude(prelude_gpu_h, "", translation);
  Text data = {0};
  const char *path = write_generated(directory, source_path, ".cu", source);
  text_add(&data, ".section .rodata.cufc,\"a\"\n");
  if (!options.no_jit) text_printf(&data, "cufc_gpu_source: .incbin %s\n.byte 0\n", quoted(path));
  FOR_EACH(cubin, cubins) build.failed = build.failed || !build_cubin(&build, source, cubin, &data);
  text_printf(&data, ".text\n.include %s\n", quoted(in_build(&build, "cpu.s")));
  build.data = data.data;
  return build;
}

const char *builtin_kernels_object(void) {
  DeviceBuild build = {.source_path = "cufc_builtins", .directory = temporary_directory()};
  ArchitectureList architectures = choose_architectures();
  Text data = {0}, table = {0};
  FOR_EACH(architecture, architectures)
    for (int which = 0; which < BUILTIN_COUNT; which++) {
      Cubin cubin = {architecture, which, format("cufc_builtin_%d_%d", architecture, which)};
      char *source = builtin_source(which);
      if (!source || !build_cubin(&build, source, cubin, &data))
        fatal_at(NOWHERE, "NVRTC cannot build the runtime's kernels for cc%d", architecture);
      free(source);
      text_printf(&table, ".long %d, 0\n.quad %s, %s_end\n.long %d, 0\n", architecture, cubin.symbol, cubin.symbol,
                  which);
    }
  const char *assembly = in_build(&build, "builtins.s"), *object = in_build(&build, "builtins.o");
  write_text(
      assembly,
      format(".section .rodata.cufc,\"a\"\n%s.section .data.rel.ro.cufc,\"aw\"\n.balign 8\n"
             ".globl cufc_builtin_cubins\n.type cufc_builtin_cubins, %%object\ncufc_builtin_cubins:\n%s.zero %zu\n"
             ".size cufc_builtin_cubins, . - cufc_builtin_cubins\n.section .note.GNU-stack,\"\",%%progbits\n",
             text_string(&data), text_string(&table), sizeof(CufcCubin)));
  if (process_run(c_command("-c", assembly, object)) != 0) exit(1);
  return object;
}

static bool report_fault(const DeviceBuild *build, const char *target, const char *log_name) {
  const char *log = read_file(in_build(build, log_name), NULL);
  fprintf(stderr, "%.8000s\n", log ? log : "");
  // A full disk may have lost the log too.
  bool is_ours = log && strstr(log, "error");
  const char *const outer_causes[] = {strerror(ENOSPC), strerror(EDQUOT), strerror(EFBIG), "signal terminated program"};
  for (int i = 0; i < COUNT_OF(outer_causes); i++) is_ours = is_ours && !strstr(log, outer_causes[i]);
  if (!is_ours)
    fatal_at(NOWHERE, "the C compiler failed on the %s code of '%s'; check the free space in TMPDIR, and the memory",
             target, build->source_path);
  error_at(NOWHERE, "the %s code that was generated for '%s' does not compile; this is a fault of cufc", target,
           build->source_path);
  note_at(NOWHERE, "please report it, with the files that --keep=DIRECTORY saves");
  return false;
}

// The object has just been written by the host compiler, for this machine.
static bool needs_runtime(const char *host_object) {
  const char *bytes = read_file(host_object, NULL);
  if (!bytes || !starts_with(bytes, ELFMAG) || bytes[EI_CLASS] != ELFCLASS64)
    fatal_at(NOWHERE, "the host compiler did not write a 64-bit ELF object");
  const Elf64_Ehdr *header = (const void *)bytes;
  const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff);
  size_t section_count = header->e_shnum ? header->e_shnum : sections[0].sh_size;
  for (const Elf64_Shdr *section = sections; section < sections + section_count; section++) {
    if (section->sh_type != SHT_SYMTAB) continue;
    const Elf64_Sym *symbols = (const void *)(bytes + section->sh_offset);
    for (size_t i = 0; i < section->sh_size / sizeof *symbols; i++) {
      const char *name = bytes + sections[section->sh_link].sh_offset + symbols[i].st_name;
      if (symbols[i].st_shndx == SHN_UNDEF && (strstr(name, "cufc_") || strstr(name, "cudafor"))) return true;
    }
  }
  return false;
}

#ifdef __x86_64__
#define BRANCH_TO "jmp %s@PLT"
#else
#define BRANCH_TO "b %s"
#endif

// The branch is never executed, but leads the linker's errors. The address makes the loader look for the symbol too.
// --gc-sections keeps both, since a constructor that only returns refers to them; the section flag "R" would need
// binutils 2.36.
static const char *reference_to(const char *symbol) {
  return format(".text\n1: ret\n" BRANCH_TO "\n.long 2f - .\n"
                ".section .data.rel.ro.cufc,\"aw\"\n.balign 8\n2: .quad %s\n"
                ".section .init_array,\"aw\"\n.balign 8\n.quad 1b\n",
                symbol, symbol);
}

bool device_build_finish(DeviceBuild *build, const char *host_object, const char *object) {
  if (build->c_compiler && process_wait(build->c_compiler) != 0) return report_fault(build, "CPU", "cpu.log");
  if (build->failed) return report_fault(build, "GPU", "gpu.log");

  Text assembly = {0};
  const Translation *translation = build->translation;
  if (translation->device_c || translation->needs_shim || needs_runtime(host_object))
    text_add(&assembly, reference_to(RUNTIME_SYMBOL));
  if (translation->needs_shim) text_add(&assembly, reference_to(SHIM_SYMBOL));
  if (translation->device_c && host_is_flang()) text_add(&assembly, reference_to(FLANG_SYMBOL));
  if (assembly.length && options.checks) // before the first allocation, wherever that is
    text_add(&assembly, ".section .init_array,\"aw\"\n.balign 8\n.quad cufc_check_wanted\n");
  if (!assembly.length) {
    size_t size;
    const char *bytes = read_file(host_object, &size);
    write_file(object, bytes, size);
    return true;
  }
  text_printf(&assembly, "%s.section .note.GNU-stack,\"\",%%progbits\n", build->data);
  write_text(in_build(build, "device.s"), assembly.data);
  if (process_run(c_command("-c", in_build(build, "device.s"), in_build(build, "device.o"))) != 0) return false;

  StringList command = split_words("ld -r -o");
  PUSH(command, object);
  PUSH(command, in_build(build, "device.o"));
  PUSH(command, host_object);
  return process_run(command) == 0;
}

// One Fortran source, from its text to its object file.
#include "driver/driver.h"
#include "host/host.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// What the runtime's API matches; sources test these to choose among its routines.
#define CUDA_MACROS "_CUDA=1 CUDA_VERSION=13000 __CUDA_VERSION=13000 __CUDA_API_VERSION=13000"

static bool has_suffix_among(const char *path, const char *suffixes) {
  return *suffix_of(path) && strstr(suffixes, format("%s ", name_of(suffix_of(path))));
}

static bool has_fixed_suffix(const char *path) { return has_suffix_among(path, ".f .for .ftn .fpp .f77 "); }

bool is_fortran(const char *path, const char *language) {
  if (equal(path, "-")) return false; // only build systems' probes use it, and they ask about the host compiler
  if (language) return starts_with(language, "f95") || starts_with(language, "f77");
  return has_fixed_suffix(path) || has_suffix_among(path, ".cuf .f90 .f95 .f03 .f08 .f18 ");
}

bool is_cuda_fortran(const char *path) { return options.cuda || has_suffix_among(path, ".cuf "); }

static bool needs_preprocessing(Word input) {
  if (options.preprocessed || options.preprocess == NO) return false;
  if (options.preprocess == YES || options.stage == STAGE_PREPROCESS) return true;
  if (input.language) return strstr(input.language, "cpp") != NULL;
  return isupper((unsigned char)suffix_of(input.text)[1]) || has_suffix_among(input.text, ".fpp ");
}

static SourceOptions *source_options(Word input) {
  bool fixed_by_default = has_fixed_suffix(input.text) || (input.language && starts_with(input.language, "f77"));
  SourceOptions *source =
      NEW(SourceOptions, .fixed_form = options.fixed_form ? options.fixed_form == YES : fixed_by_default,
          .fixed_line_length = options.fixed_line_length, .preprocess = needs_preprocessing(input),
          .cuda = is_cuda_fortran(input.text), .openmp = options.openmp, .openacc = options.openacc,
          .backslash = options.backslash, .unpadded = options.unpadded);
  source->include_directories = host_include_directories(input.text, source->fixed_form);
  if (!source->preprocess) return source;
  push_all(&source->macros, host_macros());
  PUSH(source->macros, "__CUFC__=1");
  if (source->cuda) push_all(&source->macros, split_words(CUDA_MACROS));
  if (options.openacc) PUSH(source->macros, "_OPENACC=201711");
  push_all(&source->macros, options.macros);
  return source;
}

const char *write_generated(const char *directory, const char *source_path, const char *suffix, const char *text) {
  const char *keep = options.keep_directory;
  if (keep && mkdir(keep, 0777) != 0 && errno != EEXIST)
    fatal_at(NOWHERE, "cannot make '%s': %s", keep, strerror(errno));
  if (keep) write_text(format("%s/%s.cufc%s", keep, stem_of(source_path), suffix), text);
  // gfortran writes the file's name into each .mod, so the name must not vary.
  const char *path = format("%s/%s%s", directory, stem_of(source_path), suffix);
  write_text(path, text);
  return path;
}

static const char *host_suffix(const SourceOptions *source) { return source->fixed_form ? ".f" : ".f90"; }

// The command that compiles `text`, which stands for the source.
static StringList generated_command(const char *path, const char *text, const char *directory, const char *object,
                                    const SourceOptions *source, const ModuleSearch *search, bool is_rewritten) {
  const char *generated = write_generated(directory, path, host_suffix(source), text);
  StringList command = host_compile_command(generated, object, source, search, is_rewritten);
  if (!host_is_flang()) PUSH(command, format("-ffile-prefix-map=%s=%s", directory, directory_of(path)));
  return command;
}

static File *read_and_parse(const char *path, const SourceOptions *source) {
  Source *text = source_read(path, source);
  return error_count() ? NULL : parse_file(text);
}

static const char *macro_listing(StringList macros) {
  Text text = {0};
  FOR_EACH(macro, macros) {
    int length = (int)strcspn(macro, "=");
    if (macro[0] == '-')
      text_printf(&text, "#undef %s\n", macro + 1);
    else
      text_printf(&text, "#define %.*s %s\n", length, macro, macro[length] ? macro + length + 1 : "1");
  }
  return text_string(&text);
}

const char *preprocess_fortran(Word input) {
  const SourceOptions *source = source_options(input);
  if (options.dump_macros) return macro_listing(source->macros);
  File *file = options.depend ? read_and_parse(input.text, source) : NULL;
  ModuleSearch search = host_module_search(input.text);
  if (file) write_dependencies(file, &search, format("%s.o", stem_of(input.text)));
  return options.depend == DEPEND_ONLY ? "" : source_preprocessed_text(input.text, source);
}

// What the host compiler gets in place of a plain source, or NULL if it can have the file itself.
static const char *plain_text(const char *path, const SourceOptions *source) {
  if (options.openmp && host_has_bug(BUG_MAIN_ON_STACK)) {
    hold_messages(); // the host compiler judges the file
    const File *file = read_and_parse(path, source);
    bool is_understood = !release_messages() && file && !file->problem;
    const char *text = is_understood ? host_with_saved_main(file) : NULL;
    if (text) return text;
  }
  return source->preprocess ? source_preprocessed_text(path, source) : NULL;
}

// Returns the host compiler's messages if it failed, and otherwise shows them and returns NULL.
static const char *compile_untouched(const char *path, const char *object, const SourceOptions *source,
                                     const ModuleSearch *search) {
  const char *text = plain_text(path, source);
  if (error_count()) return "";
  int status;
  const char *messages =
      process_output(text ? generated_command(path, text, temporary_directory(), object, source, search, false)
                          : host_compile_command(path, object, source, search, false),
                     &status);
  if (!status) fputs(messages, stderr);
  return status ? messages : NULL;
}

// gfortran leaves its draft of a module file when it is stopped, and a new file is of no use without its summary.
// An older one stays, so that mending a mistake does not rebuild all its users.
static StringList new_module_files(const File *file, const ModuleSearch *search, const char *directory) {
  StringList files = {0};
  FOR_EACH(unit, file->units) {
    if (unit->kind != UNIT_MODULE && unit->kind != UNIT_SUBMODULE) continue;
    const char *paths[] = {summary_path(search, directory, summary_name(unit)),
                           format("%s/%s.smod", directory, summary_name(unit))};
    for (int i = 0; i < COUNT_OF(paths); i++) {
      PUSH(files, format("%s0", paths[i]));
      if (access(paths[i], F_OK) != 0) PUSH(files, paths[i]);
    }
  }
  return files;
}

static TranslateOptions translate_options(void) {
  return (TranslateOptions){.default_integer = options.default_integer,
                            .default_real = options.default_real,
                            .reallocate_on_assignment = !options.no_reallocation,
                            .static_locals = options.static_locals,
                            .initializes_locals = options.initializes_locals,
                            .initialization_flags = host_initialization_flags(),
                            .openmp = options.openmp,
                            .managed_allocatables = options.managed,
                            .check_bounds = options.check_bounds || options.checks,
                            .checks = options.checks,
                            .is_for_debugger = options.debug && !options.optimization,
                            .thread_loops = options.optimization > 0,
                            .offloads_concurrent = options.stdpar || options.offload,
                            .openacc = options.openacc,
                            .offloads_plain = options.offload,
                            .reports_loops = options.reports_loops,
                            .dump = options.dump};
}

static void turn_off_optimization(StringList *command, HostHazards hazards) {
  warning_at(hazards.constructor,
             "%s would misplace component '%s', whose lower bound is not 1, so this file's host code is not optimised; "
             "assign that component by itself",
             host_title(), hazards.misplaced_component);
  PUSH(*command, "-O0");
}

// `complaints` are the host compiler's about plain Fortran as it stands. They hold unless the rewriter can mend it.
static bool compile_rewritten(File *file, const char *object, ModuleSearch *search, const char *complaints) {
  const char *path = file->source->path;
  TranslateOptions wanted = translate_options();
  Translation translation = translate(file, search, &wanted);
  bool omits_widths = source_omits_widths(file->source);
  translation.is_changed |= omits_widths;
  if (complaints && !error_count() && (translation.device_c || translation.needs_shim))
    error_at(NOWHERE, "'%s' is CUDA Fortran, or uses its data: compile it with -cuda", path);
  if (complaints && !error_count() && !translation.is_changed) fputs(complaints, stderr);
  if (error_count() || (complaints && !translation.is_changed)) return false;

  const char *directory = temporary_directory(), *host_object = object ? format("%s/host.o", directory) : NULL;
  if (search->for_flang) search->draft_directory = directory;
  StringList command =
      generated_command(path, translation.host_fortran, directory, host_object, &file->source->options, search, true);
  if (translation.hazards.misplaced_component && options.optimization)
    turn_off_optimization(&command, translation.hazards);
  // Not always, since it also makes READ accept malformed numbers.
  if (omits_widths && !search->for_flang) PUSH(command, "-fdec-format-defaults");
  if (translation.overflows_on_purpose && !search->for_flang) PUSH(command, "-fno-range-check");
  // gfortran copies the descriptor of an unallocated variable, and warns of its own code.
  if (translation.needs_shim && !search->for_flang) PUSH(command, "-Wno-maybe-uninitialized");
  // It sees no device code, so it would warn of what only that code uses or sets, and it finds our renamed intrinsics
  // surprising. Meson and fpm always ask for -Wall.
  if (translation.is_changed && !search->for_flang)
    push_all(
        &command,
        split_words(
            "-Wno-unused-dummy-argument -Wno-unused-variable -Wno-return-type -Wno-c-binding-type -Wno-surprising"));
  const char *log = format("%s/host.log", directory);
  const char *modules = options.module_directory ? options.module_directory : ".";
  StringList unfinished = new_module_files(file, search, modules);
  FOR_EACH(module_file, unfinished) remove_on_failure(module_file);
  pid_t host = process_start(command, log);
  DeviceBuild device = object ? device_build_start(path, directory, &translation) : (DeviceBuild){0};
  // A mistake in the source may also have spoilt the device code, so the host compiler's verdict comes first.
  int status = process_wait(host);
  search->for_flang ? flang_show_messages(log, file->source) : gfortran_show_messages(log);
  if (status != 0) return false;
  if (!summary_store(search, file, modules)) return false;
  FOR_EACH(module_file, unfinished) keep_output(module_file);
  return !object || (restore_runtime_names(host_object) && device_build_finish(&device, host_object, object));
}

typedef struct {
  const char *path;
  const SourceOptions *source;
  ModuleSearch *search;
} PlainSource;

// What we cannot understand is left to the host compiler, without a word.
static bool probe_for_host_bugs(void *argument) {
  const PlainSource *plain = argument;
  TranslateOptions wanted = translate_options();
  hold_messages();
  File *file = read_and_parse(plain->path, plain->source);
  return file && meets_host_bugs(file, plain->search, &wanted);
}

// Only what the host compiler rejects is searched for nvfortran's dialect.
static bool compile_plain(const char *path, const char *object, const SourceOptions *source, ModuleSearch *search) {
  if (object && host_may_miscompile() && process_isolate(probe_for_host_bugs, &(PlainSource){path, source, search})) {
    if (options.stage == STAGE_ASSEMBLY)
      fatal_at(NOWHERE, "'%s' meets a bug of %s, which cufc cannot avoid with -S; use -c", path, host_title());
    return compile_rewritten(read_and_parse(path, source), object, search, NULL);
  }
  const char *complaints = compile_untouched(path, object, source, search);
  if (!complaints || error_count()) return !complaints;
  bool may_mend = options.stage != STAGE_ASSEMBLY && !options.refused_with_cuda && !host_wants_the_standard();
  File *file = may_mend ? read_and_parse(path, source) : NULL;
  if (file && !file->problem) return compile_rewritten(file, object, search, complaints);
  fputs(complaints, stderr);
  return false;
}

bool compile_fortran(Word input, const char *object) {
  const SourceOptions *source = source_options(input);
  bool is_rewritten = source->cuda || options.openacc || options.stdpar || options.offload || options.managed;
  if (is_rewritten && options.refused_with_cuda)
    fatal_at(NOWHERE, "%s is not supported with CUDA Fortran", options.refused_with_cuda);
  if (is_rewritten && options.stage == STAGE_ASSEMBLY)
    fatal_at(NOWHERE, "-S is not supported with CUDA Fortran; --keep saves the generated sources");
  ModuleSearch search = host_module_search(input.text);

  File *file = NULL;
  if (is_rewritten || options.depend) {
    file = read_and_parse(input.text, source);
    if (!file || error_count()) return false;
  }
  bool compiled = is_rewritten ? compile_rewritten(file, object, &search, NULL)
                               : compile_plain(input.text, object, source, &search);
  if (compiled && file && options.depend)
    write_dependencies(file, &search,
                       object && options.stage != STAGE_LINK ? object : format("%s.o", stem_of(input.text)));
  return compiled;
}

// Every option that cufc knows: what it does here, what the host compiler gets, and what --help says of it.
// The first row that matches is taken. Anything else goes to the host compiler as it is.
#include "driver/driver.h"

#include <ctype.h>
#include <stdlib.h>

#define EFFECT(name) static void name(const OptionRow *row, const char *spelling, const char *value)
#define UNUSED(...) ((void)sizeof((const void *[]){__VA_ARGS__}))

EFFECT(set_number) {
  UNUSED(spelling, value);
  *(int *)row->effect.field = row->effect.number;
}

EFFECT(set_text) {
  UNUSED(spelling);
  *(const char **)row->effect.field = *value ? value : ".";
}

EFFECT(add_text) {
  UNUSED(spelling);
  PUSH(*(StringList *)row->effect.field, value);
}

EFFECT(stop_at) {
  UNUSED(spelling, value);
  if (row->effect.number > options.stage) options.stage = row->effect.number;
}

EFFECT(refuse) {
  UNUSED(value);
  error_at(NOWHERE, "%s: %s", spelling, row->meaning);
}

EFFECT(refuse_with_cuda) {
  UNUSED(row, value);
  options.refused_with_cuda = spelling;
}

EFFECT(show_summary) {
  UNUSED(row, spelling);
  options.question = ASK_SUMMARY;
  options.shown_module = value;
}

EFFECT(widen_doubles) {
  if (options.default_real == 8) refuse_with_cuda(row, spelling, value);
}

static int number_in(const char *spelling, const char *value) {
  char *end;
  long number = strtol(value, &end, 10);
  if (end == value || *end || number < 0 || number > 1000000) error_at(NOWHERE, "%s: a number is needed", spelling);
  return (int)number;
}

EFFECT(set_line_length) {
  UNUSED(row);
  options.fixed_line_length = equal(value, "none") ? 0 : number_in(spelling, value);
}

EFFECT(set_registers) {
  UNUSED(row);
  options.most_registers = format("%d", number_in(spelling, value));
}

EFFECT(set_optimization) {
  UNUSED(row, spelling);
  options.optimization = isdigit((unsigned char)*value) ? *value - '0' : equal(value, "fast") ? 3 : 1;
}

EFFECT(set_debug) {
  UNUSED(row, spelling);
  options.debug = !equal(value, "0");
}

EFFECT(set_language) {
  UNUSED(row, spelling);
  options.language = equal(value, "none") ? NULL : value;
}

EFFECT(add_macro) {
  UNUSED(row);
  PUSH(options.macros, spelling[1] == 'U' ? format("-%s", value) : value);
  PUSH(options.words, (Word){.kind = WORD_C_FLAG, .text = format("%.2s%s", spelling, value)});
}

EFFECT(add_directory) {
  add_text(row, spelling, value);
  PUSH(options.words, (Word){.kind = WORD_C_FLAG, .text = format("-I%s", value)});
}

EFFECT(add_target) {
  UNUSED(row);
  PUSH(options.dependency_targets, starts_with(spelling, "-MQ") ? quote_for_make(value) : value);
}

// Old builds also name families, as cc3x and cc2+.
EFFECT(add_architecture) {
  UNUSED(row);
  if (!isdigit((unsigned char)*value)) error_at(NOWHERE, "%s: a compute capability is needed, as in cc90", spelling);
  int number = (int)strtol(value, NULL, 10);
  PUSH(options.architectures, number < 10 ? 10 * number : number);
}

EFFECT(set_checks) {
  UNUSED(row, spelling);
  if (strstr(value, "all") || strstr(value, "bounds")) options.check_bounds = !strstr(value, "no-bounds");
}

static void apply_each(const char *prefix, const char *list) {
  for (size_t length; *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    if (length) options_apply(format("%s%.*s", prefix, (int)length, list));
  }
}

EFFECT(set_with_gpu_options) {
  set_number(row, spelling, value);
  apply_each("-gpu=", value);
}

EFFECT(set_dump) {
  UNUSED(row);
  options.dump = value;
  char *rest = format("%s", value);
  for (const char *stage; (stage = strsep(&rest, ","));)
    if (!equal(stage, "tree") && !equal(stage, "nest") && !equal(stage, "ir"))
      error_at(NOWHERE, "%s: the stages are tree, nest and ir", spelling);
}

EFFECT(choose_libraries) {
  UNUSED(row);
  cudalib_choose(spelling, value);
}

EFFECT(choose_library) {
  UNUSED(row), UNUSED(value);
  cudalib_choose(spelling, spelling + strlen("-l"));
}

EFFECT(pose_as_nvfortran) {
  set_number(row, spelling, value);
  alias_define_macros();
}

EFFECT(set_stdpar) {
  set_number(row, spelling, value);
  options.managed = true;
}

#define NOTHING                                                                                                        \
  { NULL, NULL, 0 }
#define CALL(function)                                                                                                 \
  { function, NULL, 0 }
#define SET(field, number)                                                                                             \
  { set_number, &options.field, number }
#define TEXT(field)                                                                                                    \
  { set_text, &options.field, 0 }
#define STOP(stage)                                                                                                    \
  { stop_at, NULL, stage }
#define REFUSE CALL(refuse)
#define HEADING(text)                                                                                                  \
  { NULL, NOTHING, NULL, text }

const OptionRow option_table[] = {
    HEADING("Stages and files"),
    {"-o <file>", TEXT(output), NULL, "name the output"},
    {"-c", STOP(STAGE_OBJECT), NULL, "compile, but do not link"},
    {"-S", STOP(STAGE_ASSEMBLY), NULL, "write assembly; not for CUDA Fortran"},
    {"-fsyntax-only", STOP(STAGE_SYNTAX), NULL, "check the source and write only module files"},
    {"-E", STOP(STAGE_PREPROCESS), NULL, "print the preprocessed source"},
    {"-x <language>", CALL(set_language), NULL,
     "take later inputs as f95, f95-cpp-input, f77, c... or by suffix (none)"},
    {"--keep[=<directory>], -gpu=keep, -gpu=keepptx, -gpu=keepgpu, -gpu=keepbin", TEXT(keep_directory), NULL,
     "save the generated Fortran, CUDA C and C"},
    {"--dump=<stages>", CALL(set_dump), NULL, "print the compiler's own form of the source: any of tree, nest and ir"},
    {"--host=<compiler>", TEXT(host), NULL, "the host compiler: gfortran, flang, or a wrapper around one"},
    {"--no-self-test", SET(skips_self_test, true), NULL, "take an untested version of the host compiler on trust"},
    {"--libs", SET(question, ASK_LIBS), NULL, "print what another compiler needs to link our objects"},
    {"--modules", SET(question, ASK_MODULES), NULL,
     "print the directory of cudafor.mod and its kin for the host compiler"},
    {"--install-modules", SET(question, ASK_INSTALL_MODULES), NULL,
     "build those in the installation, as make does, rather than in each user's cache"},
    {"--show-summary=<file>", CALL(show_summary), NULL, "print the source text that a module file holds"},
    {"--doctor", SET(question, ASK_DOCTOR), NULL, "check the installation, try a kernel, and say what to mend"},
    {"--as-nvfortran",
     {pose_as_nvfortran, &options.as_nvfortran, true},
     NULL,
     "define nvfortran's macros and answer -V in its form, as the alias does"},
    {"--help=man", SET(question, ASK_HELP_MANUAL), NULL, "print this list as part of a manual page"},
    {"--help=markdown", SET(question, ASK_HELP_TABLE), NULL, "print this list as Markdown"},
    {"--help, -help", SET(question, ASK_HELP), NULL, "print this list"},
    {"--version, -V", SET(question, ASK_VERSION), NULL, "print the versions of cufc and the host compiler"},
    {"-v", SET(verbose, true), "=", "show each command"},

    HEADING("Source"),
    {"-cuda", SET(cuda, true), NULL, "take every Fortran source as CUDA Fortran, whatever its suffix"},
    {"-Mcuda[=<list>], -cuda=<list>",
     {set_with_gpu_options, &options.cuda, true},
     NULL,
     "the same as -cuda -gpu=<list>"},
    {"-cpp, -Mpreprocess", SET(preprocess, YES), NULL, "preprocess, whatever the suffix"},
    {"-nocpp", SET(preprocess, NO), NULL, "do not preprocess"},
    {"-fpreprocessed", SET(preprocessed, true), NULL, "the source is the output of -E"},
    {"-D <name[=text]>, -U <name>", CALL(add_macro), NULL, "define or undefine a macro"},
    {"-dM", SET(dump_macros, true), "=", "with -E, print the macros that a source starts with"},
    {"-I <directory>",
     {add_directory, &options.include_directories, 0},
     NULL,
     "search it for modules and include files"},
    {"-isystem <directory>, -idirafter <directory>",
     {add_directory, &options.late_directories, 0},
     NULL,
     "the same, after every -I"},
    {"-J <directory>, -module <directory>", TEXT(module_directory), NULL, "write module files there, and search it"},
    {"--module-bodies=marked", SET(withholds_bodies, true), NULL,
     "module files hold only the bodies of device procedures, kernels and OpenACC routines"},
    {"--module-bodies=needed", SET(withholds_bodies, false), NULL,
     "also those that loops in other files could offload (the default)"},
    {"--module-bodies<other>", REFUSE, NULL, "takes =marked or =needed"},
    {"-ffree-form, -Mfree, -Mfreeform, -Mnofixed", SET(fixed_form, NO), NULL, "free form, whatever the suffix"},
    {"-ffixed-form, -Mfixed, -Mnofree, -Mnofreeform", SET(fixed_form, YES), NULL, "fixed form, whatever the suffix"},
    {"-ffixed-line-length-<n>", CALL(set_line_length), NULL, "fixed form has n columns, or no limit (none)"},
    {"-Mextend", SET(fixed_line_length, 132), NULL, "fixed form has 132 columns"},
    {"-fno-pad-source", SET(unpadded, true), "=", "a continued character literal is not padded to the last column"},
    {"-fpad-source", SET(unpadded, false), "=", "it is (the default)"},
    {"-fbackslash, -Mnobackslash", SET(backslash, true), "-fbackslash", "C escapes in character literals"},
    {"-fno-backslash, -Mbackslash", SET(backslash, false), "-fno-backslash", "a backslash is an ordinary character"},
    {"-r8, -Mr8, -fdefault-real-8", SET(default_real, 8), "-fdefault-real-8 -fdefault-double-8",
     "default REAL has 8 bytes, in kernels too; DOUBLE PRECISION still has 8"},
    {"-i8, -Mi8, -fdefault-integer-8", SET(default_integer, 8), "-fdefault-integer-8",
     "default INTEGER and LOGICAL have 8 bytes, in kernels too"},
    {"-r4, -Mnor8, -fno-default-real-8", SET(default_real, 4), "-fno-default-real-8 -fno-default-double-8",
     "default REAL has 4 bytes"},
    {"-i4, -Mi4, -fno-default-integer-8", SET(default_integer, 4), "-fno-default-integer-8",
     "default INTEGER has 4 bytes"},
    {"-fdefault-real-10, -fdefault-real-16, -freal-<kinds>, -finteger-4-integer-8, -fpack-derived, -fshort-enums, "
     "-fpack-struct[=<n>], -ff2c, -fd-lines-as-code, -fd-lines-as-comments",
     CALL(refuse_with_cuda), "=", "only for plain Fortran; an error with CUDA Fortran"},
    {"-fno-default-double-8", CALL(widen_doubles), "=", "after -r8, an error with CUDA Fortran"},
    {"-fwrapv, -fno-strict-overflow", NOTHING, "=", "integer arithmetic wraps round, in device code too"},
    {"-fno-sign-zero", NOTHING, "=", "SIGN takes -0.0 for positive, in device code too"},
    {"-fcx-limited-range", NOTHING, "=", "complex division does not guard against overflow, in device code too"},
    {"-fmodule-private", NOTHING, "=", "a module's names are private by default"},
    {"-Mallocatable=95, -fno-realloc-lhs", SET(no_reallocation, true), "-fno-realloc-lhs",
     "assignment never allocates its left side"},
    {"-Mallocatable=03, -frealloc-lhs", SET(no_reallocation, false), "-frealloc-lhs", "it does (the default)"},
    {"-Mdclchk", NOTHING, "-fimplicit-none", "require declarations"},
    {"-Mstandard", SET(warnings, true), "-pedantic", "warn of extensions in plain Fortran"},

    HEADING("Dependency files"),
    {"-M, -MM", SET(depend, DEPEND_ONLY), NULL, "print a rule for make instead of compiling"},
    {"-MD, -MMD", SET(depend, DEPEND_BESIDE), NULL, "write that rule to a .d file while compiling"},
    {"-MF <file>", TEXT(dependency_file), NULL, "write it to this file"},
    {"-MT <target>, -MQ <target>", CALL(add_target), NULL, "name its target; -MQ quotes the name for make"},
    {"-MP", SET(phony_dependencies, true), NULL, "add an empty rule for each include file"},
    {"-MG", SET(orders_modules, true), NULL,
     "with -M, also name modules that are not built yet, to order a first build"},

    HEADING("GPU code (values may be joined by commas, as in -gpu=cc80,cc90,fastmath)"),
    {"-gpu=ccall, -gpu=ccall-major", SET(all_architectures, true), NULL, "build for every main GPU generation"},
    {"-gpu=ccnative", NOTHING, NULL, "build for the GPU present, else at first launch (the default)"},
    {"-gpu=cc<XY>", CALL(add_architecture), NULL, "build for compute capability X.Y; a retired one is a warning"},
    {"-gpu=sm_<XY>", CALL(add_architecture), NULL, "the same"},
    {"-gpu=fastmath", SET(fast_math, true), NULL, "faster, less exact division, square root and functions"},
    {"-gpu=fma, -Mfma", SET(no_fma, false), NULL, "fuse multiplications and additions (the default)"},
    {"-gpu=nofma", SET(no_fma, true), NULL, "do not"},
    {"-gpu=flushz", SET(flush_to_zero, true), NULL, "flush subnormal real(4) values to zero"},
    {"-gpu=noflushz", SET(flush_to_zero, false), NULL, "do not (the default)"},
    {"-gpu=nojit", SET(no_jit, true), NULL, "embed no device source, and compile no kernel at run time"},
    {"-gpu=lineinfo", SET(no_line_info, false), NULL, "record Fortran lines for profilers (the default)"},
    {"-gpu=nolineinfo", SET(no_line_info, true), NULL, "do not"},
    {"-gpu=debug", SET(gpu_debug, true), NULL, "unoptimised code for cuda-gdb; GPU code is otherwise always optimised"},
    {"-gpu=nodebug", SET(gpu_debug, false), NULL, "undo -gpu=debug"},
    {"-gpu=maxregcount:<n>", CALL(set_registers), NULL, "use at most n registers in a thread"},
    {"-gpu=ptxinfo", SET(ptx_info, true), NULL, "report each kernel's registers and memory"},
    {"-gpu=managed, -gpu=mem:managed", SET(managed, true), NULL,
     "put plain allocatables in managed memory, and let kernels have plain array dummies"},
    {"-gpu=nomanaged, -gpu=mem:separate[:<how>]", SET(managed, false), NULL, "do not (the default)"},
    {"-gpu=cuda<X.Y>, -gpu=rdc, -gpu=nordc, -gpu=unroll, -gpu=nounroll, -gpu=loadcache:<cache>, -gpu=pinned, "
     "-gpu=charstring, -gpu=madconst, -gpu=llvm, -gpu=nollvm, -gpu=lto, -gpu=nolto, -gpu=deepcopy, -gpu=nounified, "
     "-gpu=tripcount:<where>, -gpu=stacklimit:<size>, "
     "-gpu=tesla, -gpu=fermi, -gpu=kepler, -gpu=maxwell, -gpu=pascal, -gpu=volta, -gpu=4.<n>, -gpu=5.<n>, -gpu=6.<n>, "
     "-gpu=7.<n>, -gpu=8.<n>, -gpu=9.<n>, "
     "-gpu=10.<n>, -gpu=11.<n>, -gpu=12.<n>",
     NOTHING, NULL, "accepted, with no effect"},
    {"-gpu=unified, -gpu=mem:unified[:<how>], -gpu=zeroinit, -gpu=emu", REFUSE, NULL, "not supported"},
    {"-gpu=<other>", REFUSE, NULL, "not a GPU option that cufc knows"},

    HEADING("Optimisation and checks"),
    {"-fast, -fastsse, -O4", SET(optimization, 3), "-O3", "optimise"},
    {"-O<level>", CALL(set_optimization), "=", "optimise host code, and kernels for the CPU"},
    {"-gopt", NOTHING, "-g", "debugging information that leaves the code as it is"},
    {"-g<level>", CALL(set_debug), "=", "debugging information"},
    {"--check", SET(checks, true), "-g", "find races and misuse of memory in kernels, on the CPU back end"},
    {"-Mbounds, -C, -fbounds-check", SET(check_bounds, true), "-fcheck=bounds", "check subscripts, in kernels too"},
    {"-Mnobounds", SET(check_bounds, false), "-fcheck=no-bounds", "do not (the default)"},
    {"-fcheck=<list>", CALL(set_checks), "=", "with `all` or `bounds`, the same as -Mbounds"},
    {"-Mchkptr", NOTHING, "-fcheck=pointer", "check pointers in host code"},
    {"-Ktrap=fp", NOTHING, "-ffpe-trap=invalid,zero,overflow", "trap the three serious exceptions in host code"},
    {"-Ktrap=inv", NOTHING, "-ffpe-trap=invalid", "trap invalid operations"},
    {"-Ktrap=divz", NOTHING, "-ffpe-trap=zero", "trap division by zero"},
    {"-Ktrap=ovf", NOTHING, "-ffpe-trap=overflow", "trap overflow"},
    {"-Ktrap=unf", NOTHING, "-ffpe-trap=underflow", "trap underflow"},
    {"-Ktrap=inexact", NOTHING, "-ffpe-trap=inexact", "trap inexact results"},
    {"-Ktrap=denorm", NOTHING, "-ffpe-trap=denormal", "trap subnormal operands"},
    {"-Kieee", NOTHING, "-ffp-contract=off", "strict IEEE arithmetic in host code"},
    {"-Mnofma, -ffp-contract=off", SET(no_fma, true), "-ffp-contract=off",
     "fuse no multiplications and additions, on host or GPU"},
    {"-ffp-contract=fast, -ffp-contract=on", SET(no_fma, false), "=", "fuse them (the default)"},
    {"-traceback", NOTHING, "-fbacktrace", "print a backtrace after a failure"},
    {"-Mrecursive", NOTHING, "-frecursive", "local arrays on the stack"},
    {"-Msave, -fno-automatic", SET(static_locals, true), "-fno-automatic", "local variables of host code are static"},
    {"-fautomatic", SET(static_locals, false), "=", "they are not (the default)"},
    {"-finit-<setting>", SET(initializes_locals, true), "=",
     "local variables start with a given value, in device code too"},
    {"-Mstack_arrays", NOTHING, "-fstack-arrays", "automatic arrays on the stack"},
    {"-byteswapio, -Mbyteswapio", NOTHING, "-fconvert=swap", "swap bytes in unformatted files"},
    {"-tp=px, -tp=x64", NOTHING, NULL, "build for any processor (the default)"},
    {"-tp=host", NOTHING, "-march=native", "build for this machine's processor"},
    {"-tp=zen", NOTHING, "-march=znver1", "build for AMD Zen"},
    {"-tp=zen<n>", NOTHING, "-march=znver=", "build for AMD Zen n"},
    {"-tp=<cpu>", NOTHING, "-march==", "build for that processor"},
    {"-Minform=inform", SET(warnings, true), NULL, "show the host compiler's warnings about CUDA Fortran"},
    {"-Wl,<list>, -Wa,<list>, -Wp,<list>, -Wno-<warning>", NOTHING, "=", "for the host compiler"},
    {"-W<warning>", SET(warnings, true), "=", "for the host compiler; also implies -Minform=inform"},
    {"-Minfo[=<list>], -Mneginfo[=<list>]", SET(reports_loops, true), NULL,
     "say of each loop whether it is offloaded, and why not"},
    {"-Minform=<level>, -Minstrument[=<what>], -Mlarge_arrays, -Mchkstk, "
     "-Mchkfpstk, -Mcache_align, "
     "-Munixlogical, -Mvect[=<list>], -Mnovect, -Minline[=<list>], -Mnoinline, -Mautoinline[=<list>], -Mnoautoinline, "
     "-Mipa[=<list>], -Mnoipa, -Munroll[=<list>], -Mnounroll, -Mprefetch[=<list>], -Mlre, -Mpre, -Mframe, -Mnoframe, "
     "-Mdaz, -Mnodaz, -Mflushz, -Mnoflushz, -Mfprelaxed[=<list>], -Mnofprelaxed, -Mfpapprox[=<list>], -Mnofpapprox, "
     "-Knoieee, -Ktrap=none, -Mnosave, -Mnorecursive, -Mnostack_arrays, -Mnodclchk, -Mreentrant, -Mdwarf<n>, "
     "-Mnomain, -notraceback, -fortranlibs, -pgf90libs, -cudaforlibs, -Mnoupcase, -Mscalarsse, -Mnontemporal, -Mmovnt, "
     "-Msmartalloc[=<list>], -Miomutex, -Mcontiguous, -Mcray[=pointer], -Mdalign, -Mnouniform, -Mdepchk, -Mnodepchk, "
     "-Mnostride0, -Meh_frame, -Mfunc32, -Mconcur[=<list>], -nvmalloc, -nonvmalloc, -noswitcherror",
     NOTHING, NULL, "accepted, with no effect: tuning, reports, or what cufc does anyway"},

    HEADING("Other parallel models"),
    {"-mp=gpu", REFUSE, NULL, "OpenMP offloading is not supported"},
    {"-target=gpu", NOTHING, NULL, "the default"},
    {"-mp[=<list>], -fopenmp", SET(openmp, true), "-fopenmp", "OpenMP in host code"},
    {"-nomp, -Mnoopenmp, -fno-openmp", SET(openmp, false), "-fno-openmp", "no OpenMP (the default)"},
    {"-noacc, -acc=host, -acc=multicore, -ta=host, -ta=multicore", SET(openacc, false), NULL,
     "!$acc lines are comments, and the code runs on one core"},
    {"-acc[=<list>], -fopenacc", SET(openacc, true), NULL, "OpenACC, on the device"},
    {"-ta=tesla[:<list>], -ta=nvidia[:<list>], -ta=tesla,<list>, -ta=nvidia,<list>",
     {set_with_gpu_options, &options.openacc, true},
     NULL,
     "the same as -acc -gpu=<list>"},
    {"-nostdpar, -stdpar=multicore", SET(stdpar, false), NULL, "DO CONCURRENT runs on one core of the host"},
    {"-stdpar[=<list>]",
     {set_stdpar, &options.stdpar, true},
     NULL,
     "DO CONCURRENT runs on the device; implies -gpu=managed"},
    {"--offload", SET(offload, true), NULL, "plain loops run on the device where that is safe and quicker"},

    HEADING("Linking"),
    {"-cudalib[=<list>], -Mcudalib[=<list>]", CALL(choose_libraries), NULL,
     "link any of cublas, cufft, curand, cusolver, cusparse, nccl and nvtx; with no list, all of them"},
    {"-lcublas, -lcufft, -lcurand, -lcusolver, -lcusparse, -lnccl", CALL(choose_library), NULL,
     "the same, for one library"},
    {"-c++libs", NOTHING, "-lstdc++", "link the C++ library"},
    {"-lnvToolsExt, -lnvhpcwrapnvtx, -lcudafor<suffix>, -static-nvidia, -Bstatic_pgi", NOTHING, NULL,
     "dropped: they name parts of NVIDIA's compilers"},
    {"-l <library>", SET(has_libraries, true), "=", "link that library"},
    {"-static-libcufc", SET(static_runtime, true), NULL, "put cufc's runtime into the program"},
    {"-static, -static-pie", SET(static_link, true), "=", "link statically; not for CUDA Fortran"},
    {"-shared, -fPIC, -fpic, -mcmodel=<model>, -L <directory>, -Xlinker <word>, -Xassembler <word>, "
     "-Xpreprocessor <word>, -u <symbol>, -z <keyword>, -T <script>, -e <symbol>, -B <directory>, -include <file>, "
     "-iquote <directory>, -isysroot <directory>, --sysroot <directory>, --param <setting>, "
     "-fintrinsic-modules-path <directory>",
     NOTHING, "=", "for the host compiler, like every option that is not listed here"},
    {"-M<other>, -K<other>, -ta=<other>", REFUSE, NULL, "not an option of nvfortran that cufc knows"},
};
const int option_count = COUNT_OF(option_table);

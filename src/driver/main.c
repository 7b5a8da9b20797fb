// The cufc command: it compiles the Fortran sources, and leaves other inputs and the link to the host compiler.
#include "driver/driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static StringList arguments;

static int count_words(unsigned kind) {
  int count = 0;
  FOR_EACH(word, options.words) count += word.kind == kind;
  return count;
}

// An MPI wrapper may be both our caller and our host compiler.
static void guard_against_recursion(void) {
  if (getenv("CUFC_RUNNING"))
    fatal_at(NOWHERE, "the host compiler has called cufc again; name the compiler itself with --host= or CUFC_FC");
  setenv("CUFC_RUNNING", "1", 1);
  static const char *const variables[] = {"OMPI_FC", "MPICH_FC", "MPICH_F90"};
  for (int i = 0; i < COUNT_OF(variables); i++) {
    const char *compiler = getenv(variables[i]);
    if (compiler && strstr(base_name(compiler), "cufc")) unsetenv(variables[i]);
  }
}

static int answer_question(void) {
  switch (options.question) {
  case ASK_LIBS:
    printf("-L%s -Wl,-rpath,%s %s\n", library_directory(), library_directory(), host_link_flags());
    return 0;
  case ASK_MODULES: puts(own_modules_directory()); return 0;
  case ASK_INSTALL_MODULES: own_modules_install(); return 0;
  case ASK_SUMMARY: {
    const char *summary = summary_in_file(options.shown_module);
    return !summary || fputs(summary, stdout) == EOF;
  }
  case ASK_DOCTOR: return doctor();
  case ASK_HELP_MANUAL: options_print_manual(); return 0;
  case ASK_VERSION: {
    if (options.as_nvfortran) {
      alias_print_version();
      return 0;
    }
    puts("cufc " CUFC_VERSION ", an open CUDA Fortran compiler. Its host compiler:");
    StringList command = host_command();
    PUSH(command, "--version");
    return process_run(command);
  }
  default: options_print_help(options.question == ASK_HELP_TABLE); return 0;
  }
}

static void check_files(void) {
  struct stat input, output;
  bool output_exists = options.output && stat(options.output, &output) == 0 && S_ISREG(output.st_mode);
  FOR_EACH(word, options.words) {
    if ((word.kind != WORD_FORTRAN && word.kind != WORD_INPUT) || equal(word.text, "-")) continue;
    if (stat(word.text, &input) != 0)
      error_at(NOWHERE, "cannot read '%s': %s", word.text, strerror(errno));
    else if (output_exists && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
      error_at(NOWHERE, "the output would overwrite the input '%s'", word.text);
    if (word.kind == WORD_FORTRAN && options.static_link && options.stage == STAGE_LINK && is_cuda_fortran(word.text))
      error_at(NOWHERE, "CUDA Fortran cannot be linked with -static, since it loads the GPU's driver when it runs");
  }
  if (options.output && options.stage != STAGE_PREPROCESS && is_fortran(options.output, NULL))
    error_at(NOWHERE, "the output '%s' is named like a Fortran source", options.output);
  bool one_output_each = options.stage == STAGE_OBJECT || options.stage == STAGE_ASSEMBLY;
  if (options.output && one_output_each && count_words(WORD_FORTRAN) &&
      count_words(WORD_FORTRAN) + count_words(WORD_INPUT) > 1)
    error_at(NOWHERE, "-o cannot name the output of several files with -c or -S");
  if (options.module_directory && mkdir(options.module_directory, 0777) != 0 && errno != EEXIST)
    error_at(NOWHERE, "cannot make the module directory '%s': %s", options.module_directory, strerror(errno));
}

static bool preprocess_sources(void) {
  Text text = {0};
  FOR_EACH(word, options.words)
    if (word.kind == WORD_FORTRAN) text_add(&text, preprocess_fortran(word));
  if (error_count()) return false;
  if (options.depend == DEPEND_ONLY) return true;
  if (options.output && !equal(options.output, "-"))
    write_text(options.output, text_string(&text));
  else
    fputs(text_string(&text), stdout);
  return true;
}

static const char *object_for(const char *source) {
  if (options.stage == STAGE_SYNTAX) return NULL;
  if (options.stage == STAGE_LINK) return format("%s/%s.o", temporary_directory(), stem_of(source));
  const char *object =
      options.output ? options.output : format("%s.%s", stem_of(source), options.stage == STAGE_ASSEMBLY ? "s" : "o");
  remove_on_failure(object);
  return object;
}

typedef struct {
  Word source;
  const char *object;
} Job;

static bool run_job(void *job) { return compile_fortran(((Job *)job)->source, ((Job *)job)->object); }

// Stops at the first source that fails, since later ones often use its modules. For a link, objects replace sources.
static bool compile_sources(void) {
  bool several = count_words(WORD_FORTRAN) > 1;
  own_modules_directory(); // once, rather than in each source's process
  for (int i = 0; i < options.words.count; i++) {
    Word *word = &options.words.items[i];
    if (word->kind != WORD_FORTRAN) continue;
    const char *object = object_for(word->text);
    Job job = {*word, object};
    if (!(several ? process_isolate(run_job, &job) : run_job(&job))) return false;
    if (options.as_nvfortran) alias_name_submodules();
    if (options.stage == STAGE_LINK)
      *word = (Word){.kind = WORD_INPUT, .text = object};
    else
      keep_output(NULL);
  }
  return true;
}

static void add_pair(StringList *command, const char *flag, const char *value) {
  PUSH(*command, flag);
  PUSH(*command, value);
}

static bool may_link_shared_library(void) {
  bool found = options.has_libraries;
  FOR_EACH(word, options.words) found |= word.kind == WORD_INPUT && strstr(base_name(word.text), ".so");
  return found;
}

// Every link gets the runtime: build systems drop -cuda there. A program that does not use it will not load it.
static void add_runtime(StringList *command) {
  PUSH(*command, format("-L%s", library_directory()));
  if (!options.static_runtime) {
    add_pair(command, "-Xlinker", "-rpath");
    add_pair(command, "-Xlinker", library_directory());
  }
  if (host_is_flang() && may_link_shared_library()) PUSH(*command, "-Wl,-u," SHIM_SYMBOL); // see host_link_flags
  if (options.no_jit) PUSH(*command, builtin_kernels_object());
  add_pair(command, format("-L%s", own_modules_directory()), "-lcufc_modules");
  const char *runtime = options.static_runtime ? "-l:libcufc.a" : "-lcufc";
  push_all(command, split_words(format("-Wl,--push-state,--as-needed %s -Wl,--pop-state", runtime)));
  // With nvfortran, OMP_GET_WTIME and its kin link without -mp.
  if (!host_is_flang()) push_all(command, split_words("-Wl,--push-state,--as-needed -lgomp -Wl,--pop-state"));
  push_all(command, host_system_library_flags());
  add_cuda_c_support(command);
  cudalib_link(command);
}

static void add_dependency_flags(StringList *command) {
  if (options.depend) PUSH(*command, options.depend == DEPEND_ONLY ? "-M" : "-MD");
  if (options.phony_dependencies) PUSH(*command, "-MP");
  if (options.dependency_file) add_pair(command, "-MF", options.dependency_file);
  FOR_EACH(target, options.dependency_targets) add_pair(command, "-MT", target);
}

static int run_host(bool has_inputs) {
  static const char *const stage_flags[] = {[STAGE_LINK] = "",
                                            [STAGE_OBJECT] = "-c",
                                            [STAGE_ASSEMBLY] = "-S",
                                            [STAGE_SYNTAX] = "-fsyntax-only",
                                            [STAGE_PREPROCESS] = "-E"};
  StringList command = host_command();
  push_all(&command, split_words(stage_flags[options.stage]));
  const char *language = NULL;
  FOR_EACH(word, options.words) {
    if (word.kind == WORD_FORTRAN) continue;
    if (word.kind == WORD_INPUT && word.language != language) {
      language = word.language;
      add_pair(&command, "-x", language ? language : "none");
    }
    PUSH(command, word.text);
    if (word.kind == WORD_INPUT && equal(word.text, "-") && options.preprocess == YES) PUSH(command, "-cpp");
    if (word.kind == WORD_INPUT && equal(word.text, "-") && options.fixed_form == NO) PUSH(command, "-ffree-form");
  }
  if (options.stage != STAGE_LINK) add_dependency_flags(&command);
  if (options.output) add_pair(&command, "-o", options.output);
  if (options.stage == STAGE_LINK && has_inputs && !options.static_link) add_runtime(&command);
  return process_run(host_dialect(command, false));
}

static int drive(void) {
  guard_against_recursion();
  options_parse(arguments);
  if (options.question && !error_count()) return answer_question();
  check_files();
  if (error_count()) return 1;

  int sources = count_words(WORD_FORTRAN), others = count_words(WORD_INPUT);
  if (!sources && !others && !count_words(WORD_FLAG)) fatal_at(NOWHERE, "no input files; see cufc --help");
  if ((sources || others) && options.stage != STAGE_SYNTAX)
    remove_on_failure(options.output || options.stage != STAGE_LINK ? options.output : "a.out");
  if (!sources) return run_host(others || options.has_libraries);

  if (!(options.stage == STAGE_PREPROCESS ? preprocess_sources() : compile_sources())) return 1;
  return others || options.stage == STAGE_LINK ? run_host(true) : 0;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) PUSH(arguments, argv[i]);
  process_supervise(drive);
}

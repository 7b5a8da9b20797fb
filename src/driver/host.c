// The host compiler: what it searches, what it defines, and how it is asked to compile a source.
#include "driver/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// What nvfortran accepts unasked.
static const char dialect[] = "-fcray-pointer -fallow-invalid-boz -fallow-leading-underscore -fdollar-ok "
                              "-fallow-argument-mismatch";

// Link-time optimisation would lose the device code, and an inlined memcpy would bypass the runtime's shim.
#ifdef __x86_64__
static const char for_generated_code[] = "-fno-lto -mstringop-strategy=libcall";
#else
static const char for_generated_code[] = "-fno-lto";
#endif

const char *library_directory(void) {
  static const char *directory;
  if (directory) return directory;
  char *self = realpath("/proc/self/exe", NULL);
  if (!self) fatal_at(NOWHERE, "cannot find where cufc is installed: %s", strerror(errno));
  directory = format("%s/lib", directory_of(directory_of(self)));
  free(self);
  return directory;
}

StringList host_dialect(StringList command, bool compiles) {
  return host_is_flang() ? flang_command(command, compiles) : command;
}

// The folders that the host compiler's own link searches.
static StringList link_directories(void) {
  StringList command = host_command(), directories = {0};
  push_all(&command, split_words("-### /dev/null"));
  int status;
  StringList words = split_words(process_output(command, &status));
  FOR_EACH(word, words) {
    if (starts_with(word, "-L") && word[2]) PUSH(directories, word + 2);
    if (word_index && equal(words.items[word_index - 1], "-L")) PUSH(directories, word);
  }
  return directories;
}

// By its path, since another compiler would find its own version, and -L would hide its other libraries.
static const char *runtime_library_flags(StringList directories, const char *name) {
  FOR_EACH(directory, directories) {
    const char *shared = format("%s/lib%s.so", directory, name), *archive = format("%s/lib%s.a", directory, name);
    char *target = realpath(shared, NULL);
    const char *home = target ? directory_of(target) : NULL;
    free(target);
    if (home) return starts_with(home, "/usr/lib") ? shared : format("%s -Wl,-rpath,%s", shared, home);
    if (access(archive, F_OK) == 0) return archive;
  }
  return format("-l%s", name);
}

static const char *host_runtime_flags(void) {
  StringList names = split_words(!host_is_flang()           ? "gfortran"
                                 : host_compiler.major < 21 ? "FortranRuntime FortranDecimal"
                                                            : "flang_rt.runtime");
  StringList directories = link_directories(), flags = {0};
  FOR_EACH(name, names) PUSH(flags, runtime_library_flags(directories, name));
  return join(flags, " ");
}

// conda's compilers link against an old C library of their own, and see none of the system's libraries, such as its
// MPI. Ours were built for the system's C library, which is also the one that the program will load.
StringList host_system_library_flags(void) {
  StringList flags = {0};
  if (!strstr(host_identity()->target, "-conda-")) return flags;
  PUSH(flags, "-Wl,--allow-shlib-undefined");
  Dl_info c_library;
  if (dladdr((void *)getpid, &c_library)) PUSH(flags, format("-Wl,-L%s", directory_of(c_library.dli_fname)));
  return flags;
}

// A program lends its copy of flang's runtime to its shared libraries, so it must have the shim on their behalf.
const char *host_link_flags(void) {
  StringList flags = host_system_library_flags();
  if (host_is_flang()) PUSH(flags, "-Wl,-u," SHIM_SYMBOL);
  PUSH(flags, format("-L%s -lcufc_modules -lcufc %s -lm", own_modules_directory(), host_runtime_flags()));
  return join(flags, " ");
}

static void add_user_flags(StringList *command, bool (*wanted)(const char *flag)) {
  FOR_EACH(word, options.words)
    if (word.kind == WORD_FLAG && wanted(word.text)) PUSH(*command, word.text);
}

static bool may_define_macros(const char *flag) {
  return starts_with(flag, "-O") || starts_with(flag, "-m") || equal(flag, "-pthread") ||
         (starts_with(flag, "-f") && !starts_with(flag, "-fintrinsic-modules-path"));
}

StringList host_macros(void) {
  static StringList macros;
  if (macros.count) return macros;
  StringList command = host_command();
  add_user_flags(&command, may_define_macros);
  push_all(&command, split_words("-E -dM -ffree-form -x f95-cpp-input"));
  PUSH(command, host_is_flang() ? format("%s/empty.F90", temporary_directory()) : "/dev/null");
  if (host_is_flang()) write_text(LAST(command), ""); // it reads only regular files
  if (host_is_flang()) PUSH(command, "-cpp");
  int status;
  const char *output = process_output(host_dialect(command, false), &status);
  if (status) {
    fputs(output, stderr);
    exit(1);
  }
  for (const char *line = output; (line = strstr(line, "#define ")); line += strcspn(line, "\n")) {
    line += strlen("#define ");
    char *definition = substring(line, strcspn(line, "\n")), *blank = strchr(definition, ' ');
    if (blank) *blank = '=';
    // flang also lists those whose values our preprocessor works out.
    if (!strstr(" __FILE__ __LINE__ __DATE__ __TIME__ __TIMESTAMP__ ",
                format(" %.*s ", (int)strcspn(line, " \n"), line)))
      PUSH(macros, definition);
  }
  return macros;
}

// gfortran searches the source's directory, then each -I, then -J.
static StringList user_directories(const char *source_path) {
  StringList directories = {0};
  PUSH(directories, directory_of(source_path));
  // pkg-config names the installed modules, which may be another compiler's.
  FOR_EACH(directory, options.include_directories)
    PUSH(directories, is_installed_modules_directory(directory) ? own_modules_directory() : directory);
  push_all(&directories, options.late_directories);
  push_all(&directories, host_identity()->includes);
  if (options.module_directory) PUSH(directories, options.module_directory);
  return directories;
}

static Bodies bodies_to_keep(void) {
  if (options.withholds_bodies) return BODIES_DEVICE;
  return options.offload ? BODIES_PLAIN : options.stdpar || options.openacc ? BODIES_PURE : BODIES_DEVICE;
}

ModuleSearch host_module_search(const char *source_path) {
  ModuleSearch search = {.for_flang = host_is_flang(),
                         .library_directory = own_modules_directory(),
                         .intrinsic_directory = host_identity()->intrinsic_modules,
                         .default_integer = options.default_integer,
                         .default_real = options.default_real,
                         .bodies = bodies_to_keep()};
  FOR_EACH(word, options.words)
    if (word.kind == WORD_FLAG) code_rules_apply(&search.rules, word.text);
  search.rules.never_fuses = options.no_fma; // -Kieee gives the host the same flag, but is for the host alone
  PUSH(search.directories, ".");
  push_all(&search.directories, user_directories(source_path));
  return search;
}

static const char *library_includes(void) { return format("%s/cufc/include", library_directory()); }

StringList host_include_directories(const char *source_path, bool fixed_form) {
  StringList directories = user_directories(source_path);
  PUSH(directories, "."); // as in nvfortran
  if (fixed_form) PUSH(directories, format("%s/fixed", library_includes()));
  PUSH(directories, library_includes());
  PUSH(directories, host_identity()->intrinsic_modules);
  push_all(&directories, split_words("/usr/local/include /usr/include"));
  return directories;
}

static bool initializes_variables(const char *flag) { return starts_with(flag, "-finit-"); }

StringList host_initialization_flags(void) {
  StringList flags = {0};
  add_user_flags(&flags, initializes_variables);
  return flags;
}

static bool asks_for_the_standard(const char *flag) {
  return starts_with(flag, "-std=f") || starts_with(flag, "-pedantic") || equal(flag, "-Wpedantic") ||
         equal(flag, "-Werror=pedantic");
}

bool host_wants_the_standard(void) {
  StringList flags = {0};
  add_user_flags(&flags, asks_for_the_standard);
  return flags.count;
}

// The user cannot mend generated code, and CUDA Fortran is not standard.
static bool suits_generated_code(const char *flag) {
  if (host_is_flang() && strstr(flag, "pad-source")) return false; // our reader has seen to it
  return !asks_for_the_standard(flag) && !starts_with(flag, "-Werror") && !starts_with(flag, "-ffree-line-length-");
}

static bool any_flag(const char *flag) { return flag != NULL; }

// flang looks for modules in the current directory before any other. So if it must read copies of some, it runs in
// the directory that holds those, which is returned.
static const char *directory_of_module_copies(const ModuleSearch *search) {
  ModuleCopies copies = search->for_flang ? flang_upgraded_modules(search) : (ModuleCopies){0};
  const char *directory = copies.count ? temporary_directory() : NULL;
  FOR_EACH(copy, copies) write_text(summary_path(search, directory, copy.name), copy.text);
  return directory;
}

static const char *as_seen_from(const char *workplace, const char *path) {
  return workplace ? absolute_path(path) : path;
}

static StringList host_command_in(const char *workplace) {
  if (!workplace) return host_command();
  StringList command = split_words("env --chdir");
  PUSH(command, workplace);
  PUSH(command, strchr(host_name(), '/') ? absolute_path(host_name()) : host_name());
  return command;
}

static void add_directories(StringList *command, const char *workplace, StringList directories) {
  FOR_EACH(directory, directories)
    if (access(directory, F_OK) == 0) PUSH(*command, format("-I%s", as_seen_from(workplace, directory)));
}

StringList host_compile_command(const char *path, const char *object, const SourceOptions *source,
                                const ModuleSearch *search, bool generated) {
  const char *workplace = directory_of_module_copies(search);
  StringList command = host_command_in(workplace);
  if (isatty(STDERR_FILENO) && !equal(getenv("TERM"), "dumb")) PUSH(command, "-fdiagnostics-color=always");
  if (generated || !host_wants_the_standard())
    push_all(&command, split_words(format("%s -ffree-line-length-none", dialect)));
  push_all(&command, host_bug_flags());
  if (search->rules.wraps_integers && host_has_bug(BUG_COMPARISON_NEVER_WRAPS)) PUSH(command, "-fno-frontend-optimize");
  add_user_flags(&command, generated ? suits_generated_code : any_flag);
  if (generated) push_all(&command, split_words(for_generated_code));
  if (generated && !options.warnings) PUSH(command, "-w"); // gfortran has no other way to be silent about the dialect

  int columns = generated ? 0 : source->fixed_line_length;
  PUSH(command, source->fixed_form ? "-ffixed-form" : "-ffree-form");
  PUSH(command, columns ? format("-ffixed-line-length-%d", columns) : "-ffixed-line-length-none");
  add_directories(&command, workplace, search->directories);
  add_directories(&command, workplace, search->found_elsewhere);
  StringList ours = {0};
  PUSH(ours, library_includes());
  PUSH(ours, search->library_directory);
  add_directories(&command, workplace, ours);
  if (generated && !search->for_flang) PUSH(command, format("-fintrinsic-modules-path=%s", search->library_directory));
  const char *modules = search->draft_directory ? search->draft_directory : options.module_directory;
  if (modules || workplace) PUSH(command, format("-J%s", as_seen_from(workplace, modules ? modules : ".")));

  // flang drops every -I for a source that it takes to be preprocessed.
  push_all(&command, split_words(search->for_flang ? "-nocpp -x f95-cpp-input" : "-nocpp -x f95"));
  PUSH(command, as_seen_from(workplace, path));
  PUSH(command, !object ? "-fsyntax-only" : options.stage == STAGE_ASSEMBLY ? "-S" : "-c");
  if (object) PUSH(command, "-o");
  if (object) PUSH(command, as_seen_from(workplace, object));
  return host_dialect(command, true);
}

// The runtime takes a C string as its first character, which gfortran 16 takes for truncation.
static bool warns_of_c_string(const char *line) {
  return strstr(line, "-Wcharacter-truncation") && strstr(line, "dummy argument") && strstr(line, "/1) at ");
}

// A message is a place, a quotation, and last the line that says what is wrong. One mistake often upsets what follows
// it, so later errors that name our own code are left out.
void gfortran_show_messages(const char *log) {
  const char *text = read_file(log, NULL);
  StringList lines = split_lines(text ? text : "");
  Text message = {0};
  bool has_failed = false;
  FOR_EACH(line, lines) {
    text_printf(&message, "%s\n", line);
    bool is_error = line[0] != ' ' && strstr(line, "Error:");
    if (!is_error && (line[0] == ' ' || !strstr(line, "Warning:"))) continue;
    bool is_later_error = has_failed && is_error && strstr(line, "cufc_");
    if (!is_later_error && !warns_of_c_string(line)) fputs(message.data, stderr);
    has_failed |= is_error;
    message = (Text){0};
  }
  fputs(text_string(&message), stderr);
}

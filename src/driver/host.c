// The host compiler: what it searches, what it defines, and how it is asked to compile a source.
#include "driver/driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FLANG_MAJOR_VERSION = 19 };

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

StringList host_command(void) {
  const char *host = options.host ? options.host : getenv("CUFC_FC");
  StringList command = {0};
  PUSH(command, host && *host ? host : "gfortran");
  return command;
}

typedef struct {
  StringList includes;
  const char *intrinsic_modules;
  const char *flang_prefix; // where it is installed; NULL for gfortran
} HostPaths;

static void recognize_flang(HostPaths *paths, const char *name, const char *output, const char *program) {
  const char *version = strstr(output, " version ");
  long major = version ? strtol(version + strlen(" version "), NULL, 10) : 0;
  if (major != FLANG_MAJOR_VERSION)
    fatal_at(NOWHERE, "the host compiler '%s' is flang %ld, and cufc knows only flang %d", name, major,
             FLANG_MAJOR_VERSION);
  paths->flang_prefix = directory_of(directory_of(program));
  paths->intrinsic_modules = format("%s/include/flang", paths->flang_prefix);
}

// The command that the host compiler would run shows which it is, and the directories that a wrapper like mpif90 adds.
static const HostPaths *host_paths(void) {
  static HostPaths paths;
  if (paths.intrinsic_modules) return &paths;
  StringList command = host_command();
  push_all(&command, split_words("-### -fsyntax-only -x f95 /dev/null"));
  int status;
  const char *output = process_output(command, &status);
  StringList lines = split_lines(output);
  FOR_EACH(line, lines) {
    StringList words = line[0] == ' ' ? split_words(line) : (StringList){0};
    bool is_flang = words.count > 1 && equal(words.items[1], "-fc1");
    if (!is_flang && !strstr(line, "f951")) continue;
    for (int i = 1; i + 1 < words.count; i++) {
      if (equal(words.items[i], "-I")) PUSH(paths.includes, words.items[i + 1]);
      if (equal(words.items[i], "-fintrinsic-modules-path")) paths.intrinsic_modules = words.items[i + 1];
    }
    if (is_flang) recognize_flang(&paths, command.items[0], output, words.items[0]);
    if (paths.intrinsic_modules) return &paths;
  }
  if (status) fputs(output, stderr);
  fatal_at(NOWHERE, "the host compiler '%s' is not gfortran or flang, and cufc supports no other", command.items[0]);
}

bool host_is_flang(void) { return host_paths()->flang_prefix; }

StringList host_dialect(StringList command, bool compiles) {
  return host_is_flang() ? flang_command(command, compiles) : command;
}

// A program lends its copy of flang's runtime to its shared libraries, so it must have the shim on their behalf.
const char *host_link_flags(void) {
  if (!host_is_flang()) return "-lcufc -lgfortran -lm";
  return format("-Wl,-u," SHIM_SYMBOL " -lcufc -L%s/lib -lFortranRuntime -lFortranDecimal -lm",
                host_paths()->flang_prefix);
}

const char *library_modules(void) {
  const char *directory = format("%s/cufc/modules%s", library_directory(), host_is_flang() ? "/flang" : "");
  if (host_is_flang() && access(directory, F_OK) != 0)
    fatal_at(NOWHERE, "this cufc was built without its modules for flang; build it with make FLANG=%s",
             host_command().items[0]);
  return directory;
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
  push_all(&directories, options.include_directories);
  push_all(&directories, options.late_directories);
  push_all(&directories, host_paths()->includes);
  if (options.module_directory) PUSH(directories, options.module_directory);
  return directories;
}

ModuleSearch host_module_search(const char *source_path) {
  ModuleSearch search = {.for_flang = host_is_flang(),
                         .library_directory = library_modules(),
                         .intrinsic_directory = host_paths()->intrinsic_modules,
                         .default_integer = options.default_integer,
                         .default_real = options.default_real,
                         .keeps_pure_bodies = options.stdpar || options.openacc || options.offload,
                         .keeps_short_bodies = options.offload};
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
  PUSH(directories, host_paths()->intrinsic_modules);
  push_all(&directories, split_words("/usr/local/include /usr/include"));
  return directories;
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
  return !asks_for_the_standard(flag) && !starts_with(flag, "-Werror") && !starts_with(flag, "-ffree-line-length-");
}

static bool any_flag(const char *flag) { return flag != NULL; }

static void add_directories(StringList *command, StringList directories) {
  FOR_EACH(directory, directories)
    if (access(directory, F_OK) == 0) PUSH(*command, format("-I%s", directory));
}

StringList host_compile_command(const char *path, const char *object, const SourceOptions *source,
                                const ModuleSearch *search, bool generated) {
  StringList command = host_command();
  if (isatty(STDERR_FILENO) && !equal(getenv("TERM"), "dumb")) PUSH(command, "-fdiagnostics-color=always");
  if (generated || !host_wants_the_standard())
    push_all(&command, split_words(format("%s -ffree-line-length-none", dialect)));
  add_user_flags(&command, generated ? suits_generated_code : any_flag);
  if (generated) push_all(&command, split_words(for_generated_code));
  if (generated && !options.warnings) PUSH(command, "-w"); // gfortran has no other way to be silent about the dialect

  int columns = generated ? 0 : source->fixed_line_length;
  PUSH(command, source->fixed_form ? "-ffixed-form" : "-ffree-form");
  PUSH(command, columns ? format("-ffixed-line-length-%d", columns) : "-ffixed-line-length-none");
  add_directories(&command, search->directories);
  add_directories(&command, search->found_elsewhere);
  StringList ours = {0};
  PUSH(ours, library_includes());
  PUSH(ours, search->library_directory);
  add_directories(&command, ours);
  if (generated && !search->for_flang) PUSH(command, format("-fintrinsic-modules-path=%s", search->library_directory));
  const char *modules = search->draft_directory ? search->draft_directory : options.module_directory;
  if (modules) PUSH(command, format("-J%s", modules));

  // flang drops every -I for a source that it takes to be preprocessed.
  push_all(&command, split_words(search->for_flang ? "-nocpp -x f95-cpp-input" : "-nocpp -x f95"));
  PUSH(command, path);
  PUSH(command, !object ? "-fsyntax-only" : options.stage == STAGE_ASSEMBLY ? "-S" : "-c");
  if (object) PUSH(command, "-o");
  if (object) PUSH(command, object);
  return host_dialect(command, true);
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
    if (!(has_failed && is_error && strstr(line, "cufc_"))) fputs(message.data, stderr);
    has_failed |= is_error;
    message = (Text){0};
  }
  fputs(text_string(&message), stderr);
}

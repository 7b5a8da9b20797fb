// In: a command line. Out: whatever a Fortran compiler would make of it, by way of the host compiler, NVRTC and cc.
#ifndef CUFC_DRIVER_H
#define CUFC_DRIVER_H

#include "base/host_compiler.h"
#include "driver/translate.h"

#include <sys/types.h>

#define CUFC_VERSION "0.1.0"

// options.c, option_table.c

typedef enum { STAGE_LINK, STAGE_OBJECT, STAGE_ASSEMBLY, STAGE_SYNTAX, STAGE_PREPROCESS } Stage; // the latest wins
typedef enum { UNSET, YES, NO } Choice;
typedef enum {
  ASK_NOTHING,
  ASK_HELP,
  ASK_HELP_TABLE,
  ASK_HELP_MANUAL,
  ASK_VERSION,
  ASK_LIBS,
  ASK_SUMMARY,
  ASK_MODULES,
  ASK_INSTALL_MODULES,
  ASK_DOCTOR
} Question;
typedef enum { DEPEND_NONE, DEPEND_BESIDE, DEPEND_ONLY } Depend;

// A word of the host compiler's command line. Order matters to the linker, so flags and inputs share one list.
typedef struct {
  enum { WORD_FLAG, WORD_C_FLAG, WORD_INPUT, WORD_FORTRAN } kind; // WORD_C_FLAG: only for inputs that are not Fortran
  const char *text;
  const char *language; // from -x, or NULL
} Word;

// The table sets the ints and strings through pointers, so each int holds an enumeration above, a number or a truth.
typedef struct {
  VEC(Word) words;
  int stage, question, optimization, debug, verbose, warnings, has_libraries, static_link, dump_macros;
  const char *output, *host, *language, *keep_directory, *dump;

  int cuda, openmp, backslash, fixed_line_length, unpadded;
  int fixed_form, preprocess, preprocessed;
  StringList macros, include_directories, late_directories;
  const char *module_directory, *shown_module;
  int withholds_bodies;

  int as_nvfortran, static_runtime, skips_self_test;

  int depend, phony_dependencies, orders_modules;
  const char *dependency_file;
  StringList dependency_targets;

  int default_integer, default_real, no_reallocation, static_locals, initializes_locals, managed, check_bounds, checks;
  int openacc, stdpar, offload, reports_loops;
  const char *refused_with_cuda; // a flag that would make host and device code disagree

  VEC(int) architectures;
  int all_architectures, fast_math, no_fma, no_jit, flush_to_zero, no_line_info, gpu_debug, ptx_info;
  const char *most_registers;
} Options;
extern Options options;

// `spellings` is a list like "-o <file>, -Minfo[=<list>], -O<level>". A value after a blank may also be joined on.
typedef struct OptionRow {
  const char *spellings;
  struct {
    void (*apply)(const struct OptionRow *row, const char *spelling, const char *value);
    void *field;
    int number;
  } effect;
  const char *host;    // what the host compiler gets instead. "=": the same. Ending in "=": the value follows
  const char *meaning; // with no spellings: a heading
} OptionRow;
extern const OptionRow option_table[];
extern const int option_count;

void options_parse(StringList arguments);
void options_apply(const char *argument);
void options_print_help(bool as_markdown);
void options_print_manual(void); // in roff
// Splits at blanks, as gcc does in a response file: quotes and backslashes protect them.
StringList split_words(const char *text);
void push_all(StringList *list, StringList more);
const char *base_name(const char *path);
const char *directory_of(const char *path);
const char *suffix_of(const char *path); // with the dot, or ""
const char *stem_of(const char *path);   // no directory or suffix

// cudalib.c

void cudalib_choose(const char *spelling, const char *list);
void cudalib_link(StringList *command); // these must follow the runtime, which has some of the same names

// process.c

// Runs `work` on a large stack and exits with its status. Children and temporary files are gone after any exit.
_Noreturn void process_supervise(int (*work)(void));
// With a `log`, the child's output goes to that file.
pid_t process_start(StringList command, const char *log);
int process_wait(pid_t child);
int process_run(StringList command);
// Returns what the command printed on both streams.
const char *process_output(StringList command, int *status);
// The same for a program that may not start, or may crash: the status is then minus its signal.
const char *process_try(StringList command, int *status);
// Runs `job` in a process of its own, so that it finds the compiler's global state fresh.
bool process_isolate(bool (*job)(void *), void *argument);
const char *path_of_command(const char *name); // NULL if there is none
const char *absolute_path(const char *path);
const char *temporary_parent(void);                             // the user's TMPDIR
const char *temporary_directory(void);                          // a new one each time
StringList files_in(const char *directory, const char *suffix); // their paths, sorted
void remove_on_failure(const char *path);
void keep_output(const char *path); // after all; NULL: every one named so far
void write_file(const char *path, const char *data, size_t size);
void write_text(const char *path, const char *text);

// identify.c

typedef struct {
  const char *banner, *target; // the line that gives its version, and its target triple
  StringList flags;            // that reach the compiler proper unasked, from a wrapper or its configuration
  const char *key;             // all of those in one line
  StringList includes;         // what a wrapper adds
  const char *intrinsic_modules;
} HostIdentity;

const char *host_name(void); // as the user gave it
StringList host_command(void);
// The first call runs the compiler and sets host_compiler. Anything but gfortran or flang is refused.
const HostIdentity *host_identity(void);
bool host_is_flang(void);
const char *host_title(void); // as "gfortran 12.2"
// Changes directory for good, so it is for an isolated process. The host compiler is still found.
void host_work_in(const char *directory);

// host_cache.c

typedef struct {
  const char *name;
  bool (*is_filled)(const char *folder);
  void (*fill)(const char *folder);
} CacheEntry;
// Returns the entry's folder, which is filled if need be. NULL: none of the roots can be written.
const char *host_cache_folder(const CacheEntry *entry);
StringList host_cache_roots(void);
void publish_file(const char *path, const char *bytes, size_t size); // in one step, for others who read or write it

// self_test.c

void self_test_if_untested(void); // exits if the host compiler fails it

// own_modules.c

// Holds each module's source and module file, and libcufc_modules.a. They are built if need be.
const char *own_modules_directory(void);
void own_modules_install(void); // builds them in the installation itself
bool is_installed_modules_directory(const char *path);

// host.c

const char *library_directory(void);
// Takes a command in gfortran's options, and gives it in the host compiler's.
StringList host_dialect(StringList command, bool compiles);
const char *host_link_flags(void); // what its objects need, besides libcufc
StringList host_system_library_flags(void);
StringList host_macros(void);
StringList host_initialization_flags(void); // -finit-real and its kin
bool host_wants_the_standard(void);
ModuleSearch host_module_search(const char *source_path);
StringList host_include_directories(const char *source_path, bool fixed_form);
// The command that compiles `path` up to the stage asked for. `generated`: it is what translate() wrote.
StringList host_compile_command(const char *path, const char *object, const SourceOptions *source,
                                const ModuleSearch *search, bool generated);
void gfortran_show_messages(const char *log);

// flang.c

StringList flang_command(StringList command, bool compiles);
// Prints what flang wrote to `log` about generated code, in terms of the source.
void flang_show_messages(const char *log, const Source *source);

// compile.c

bool is_fortran(const char *path, const char *language);
bool is_cuda_fortran(const char *path);
const char *preprocess_fortran(Word input);
// `object` is NULL if nothing is to be written. Returns false after errors have been reported.
bool compile_fortran(Word input, const char *object);
// Writes a generated file into `directory`, and a copy where --keep asks. Returns the path of the first.
const char *write_generated(const char *directory, const char *source_path, const char *suffix, const char *text);

// object.c

#define SHIM_SYMBOL "cufc_uses_device_memory"

// Builds the device code while `host` is writing `host_object`, then joins all of it into `object`.
typedef struct {
  const char *source_path, *directory;
  const Translation *translation;
  const char *data; // assembly that embeds the GPU code
  pid_t c_compiler; // 0: none
  bool failed;
} DeviceBuild;
DeviceBuild device_build_start(const char *source_path, const char *directory, const Translation *translation);
const char *builtin_kernels_object(void); // the runtime's own, for a link under -gpu=nojit
bool device_build_finish(DeviceBuild *build, const char *host_object, const char *object);

// underscores.c

bool restore_runtime_names(const char *object); // returns false after an error

// cuda_c.c

// Starts the GPU source, within an object, of a file whose device procedures CUDA C may call.
#define EXPORTS_MARK "// cufc: exports to CUDA C\n"
void add_cuda_c_support(StringList *command);

// alias.c

void alias_define_macros(void);
void alias_print_version(void);
// Gives submodules' files the names that builds expect of nvfortran.
void alias_name_submodules(void);

// doctor.c

int doctor(void); // returns the exit status

// depend.c

void write_dependencies(const File *file, const ModuleSearch *search, const char *object);
const char *quote_for_make(const char *path);

#endif

// cudafor and cufc's other modules, compiled by the host compiler in use. The installation has them for the compilers
// that make saw; for any other they are built on first use, and kept in the user's cache.
#include "driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARCHIVE "libcufc_modules.a"
// Written last. Its first line identifies the compiler, and each later one names a file that belongs beside it.
#define RECORD "built_by"

static const char device_only_modules[] = " cooperative_groups cudadevice libm wmma ";

// The sources differ a little: see tools/generate_module.c.
enum { FOR_GFORTRAN, FOR_FLANG_19, FOR_LATER_FLANG, VARIANT_COUNT };

static const char *variant_folder(int variant) {
  static const char *const subfolders[VARIANT_COUNT] = {"", "/flang", "/flang20"};
  return format("%s/cufc/modules%s", library_directory(), subfolders[variant]);
}

static const char *installed_folder(void) {
  if (!host_is_flang()) return variant_folder(FOR_GFORTRAN);
  return variant_folder(host_has_bug(BUG_STRUCTURE_RESULT) ? FOR_FLANG_19 : FOR_LATER_FLANG);
}

static const char *compiler_key(void) { return format("%s for %s", host_identity()->banner, host_identity()->target); }

static bool is_built(const char *folder) {
  const char *record = read_file(format("%s/" RECORD, folder), NULL);
  StringList lines = split_lines(record ? record : "");
  FOR_EACH(line, lines) {
    bool holds = line_index == 0 ? equal(line, compiler_key()) : access(format("%s/%s", folder, line), R_OK) == 0;
    if (!holds) return false;
  }
  return lines.count > 0;
}

static const char *must_read(const char *path, size_t *size) {
  const char *bytes = read_file(path, size);
  if (!bytes) fatal_at(NOWHERE, "cannot read '%s': %s", path, strerror(errno));
  return bytes;
}

static StringList module_names(void) {
  StringList paths = files_in(installed_folder(), ".f90"), names = {0};
  if (!paths.count) fatal_at(NOWHERE, "cufc's modules are missing from '%s'; install cufc again", installed_folder());
  FOR_EACH(path, paths) PUSH(names, name_of(stem_of(path)));
  return names;
}

static const char *source_path(Name module) { return format("%s/%s.f90", installed_folder(), module); }

static void run_or_stop(StringList command, const char *purpose) {
  int status;
  const char *messages = process_output(command, &status);
  if (!status) return;
  fputs(messages, stderr);
  fatal_at(NOWHERE, "cannot use the host compiler '%s' (%s): it failed to %s", host_name(), host_title(), purpose);
}

typedef struct {
  const char *workplace;
  Map pending; // modules that are yet to be compiled
  StringList objects, products;
} Build;

// The host compiler looks in the source's folder and the current one first, so it works on a copy, in a folder of its
// own: another compiler's module files may lie in either.
static void compile_module(Build *build, Name module) {
  if (!map_get(&build->pending, module)) return;
  map_put(&build->pending, module, NULL);
  const char *text = must_read(source_path(module), NULL), *source = format("%s.f90", module);
  for (const char *use = text; (use = strstr(use, "\n  use "));) {
    use += strlen("\n  use ");
    compile_module(build, name_from(use, strcspn(use, ", \n")));
  }
  write_text(format("%s/%s", build->workplace, source), text);
  PUSH(build->products, source);
  if (is_one_of(module, device_only_modules)) return;

  StringList command = host_command();
  push_all(&command, host_bug_flags());
  push_all(&command, split_words(host_is_flang() ? "-O0" : "-O1")); // flang would take minutes
  push_all(&command, split_words(format("-w -fPIC -frecursive -ffree-line-length-none -c %s", source)));
  run_or_stop(host_dialect(command, true), format("compile cufc's module %s", module));
  PUSH(build->objects, format("%s.o", module));
  PUSH(build->products, format("%s.mod", module));
}

// Others may be reading the folder, or writing the same files into it from another machine.
static void publish(const char *folder, const char *name, const char *bytes, size_t size) {
  const char *path = format("%s/%s", folder, name);
  size_t old_size;
  const char *old = read_file(path, &old_size);
  if (old && old_size == size && memcmp(old, bytes, size) == 0) return;
  char *draft = format("%s.XXXXXX", path);
  int file = mkostemp(draft, O_CLOEXEC);
  if (file < 0) fatal_at(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
  remove_on_failure(draft);
  write_file(draft, bytes, size);
  if (fchmod(file, 0644) != 0 || close(file) != 0 || rename(draft, path) != 0)
    fatal_at(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
}

static void build_into(const char *folder) {
  Build build = {.workplace = temporary_directory()};
  StringList modules = module_names();
  FOR_EACH(module, modules) map_put(&build.pending, module, &build);
  process_start_in(build.workplace);
  FOR_EACH(module, modules) compile_module(&build, module);
  StringList archiver = split_words("ar rcsD " ARCHIVE);
  push_all(&archiver, build.objects);
  run_or_stop(archiver, "archive cufc's modules");
  process_start_in(NULL);

  PUSH(build.products, ARCHIVE);
  FOR_EACH(name, build.products) {
    size_t size;
    const char *bytes = must_read(format("%s/%s", build.workplace, name), &size);
    publish(folder, name, bytes, size);
  }
  const char *record = format("%s\n%s\n", compiler_key(), join(build.products, "\n"));
  publish(folder, RECORD, record, strlen(record));
}

// Differs with the compiler and with the text of the modules, so that several installations can share a cache.
static const char *cached_name(void) {
  Text key = {0};
  text_add(&key, compiler_key());
  StringList modules = module_names();
  FOR_EACH(module, modules) text_printf(&key, " %" PRIx64, hash_string(must_read(source_path(module), NULL)));
  return format("%s-%d.%d-%016" PRIx64, host_is_flang() ? "flang" : "gfortran", host_compiler.major,
                host_compiler.minor, hash_string(key.data));
}

static StringList cache_roots(void) {
  const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  StringList roots = {0};
  if (caches && caches[0] == '/')
    PUSH(roots, format("%s/cufc/hosts", caches));
  else if (home && home[0] == '/')
    PUSH(roots, format("%s/.cache/cufc/hosts", home));
  PUSH(roots, format("%s/cufc-hosts-%d", temporary_parent(), (int)geteuid())); // batch jobs may have no home to write
  return roots;
}

// Whoever can write there chooses code that programs are linked with.
static bool is_private(const char *folder) {
  struct stat status;
  return lstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static void make_folders(const char *path) {
  if (mkdir(path, 0700) == 0 || errno != ENOENT) return;
  make_folders(directory_of(path));
  mkdir(path, 0700);
}

// Returns false if the folder cannot be written.
static bool build_once(const char *folder) {
  make_folders(folder);
  int lock = open(format("%s/lock", folder), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock < 0) return false;
  flock(lock, LOCK_EX); // only saves work, so a file system without locks does no harm
  if (!is_built(folder)) build_into(folder);
  close(lock);
  return true;
}

static const char *cached_folder(void) {
  const char *name = cached_name();
  StringList roots = cache_roots();
  FOR_EACH(root, roots) {
    const char *folder = format("%s/%s", root, name);
    make_folders(root);
    if (is_private(root) && (is_built(folder) || build_once(folder))) return folder;
  }
  fatal_at(NOWHERE,
           "cufc must build its modules for %s, but has no folder of its own to write in: it tried %s; set "
           "XDG_CACHE_HOME",
           host_title(), join(roots, " and "));
}

const char *own_modules_directory(void) {
  static const char *folder;
  if (!folder) folder = is_built(installed_folder()) ? installed_folder() : cached_folder();
  return folder;
}

void own_modules_install(void) { build_into(installed_folder()); }

bool is_installed_modules_directory(const char *path) {
  struct stat given, installed;
  if (stat(path, &given) != 0) return false;
  for (int variant = 0; variant < VARIANT_COUNT; variant++)
    if (stat(variant_folder(variant), &installed) == 0 && given.st_dev == installed.st_dev &&
        given.st_ino == installed.st_ino)
      return true;
  return false;
}

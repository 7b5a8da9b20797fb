// cudafor and cufc's other modules, compiled by the host compiler in use. The installation has them for the compilers
// that make saw; for any other they are built on first use, and kept in the user's cache.
#include "driver/driver.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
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

static bool is_built(const char *folder) {
  const char *record = read_file(format("%s/" RECORD, folder), NULL);
  StringList lines = split_lines(record ? record : "");
  FOR_EACH(line, lines) {
    bool holds = line_index == 0 ? equal(line, host_identity()->key) : access(format("%s/%s", folder, line), R_OK) == 0;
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
  write_text(source, text);
  PUSH(build->products, source);
  if (is_one_of(module, device_only_modules)) return;

  StringList command = host_command();
  push_all(&command, host_bug_flags());
  push_all(&command, split_words(host_is_flang() ? "-O0" : "-O1"));
  push_all(&command, split_words(format("-w -fPIC -frecursive -ffree-line-length-none -c %s", source)));
  run_or_stop(host_dialect(command, true), format("compile cufc's module %s", module));
  PUSH(build->objects, format("%s.o", module));
  PUSH(build->products, format("%s.mod", module));
}

static bool build_in_isolation(void *folder) {
  host_work_in(temporary_directory());
  Build build = {0};
  StringList modules = module_names();
  FOR_EACH(module, modules) map_put(&build.pending, module, &build);
  FOR_EACH(module, modules) compile_module(&build, module);
  StringList archiver = split_words("ar rcsD " ARCHIVE);
  push_all(&archiver, build.objects);
  run_or_stop(archiver, "archive cufc's modules");

  PUSH(build.products, ARCHIVE);
  write_text(RECORD, format("%s\n%s\n", host_identity()->key, join(build.products, "\n")));
  PUSH(build.products, RECORD);
  FOR_EACH(name, build.products) {
    size_t size;
    const char *bytes = must_read(name, &size);
    publish_file(format("%s/%s", (const char *)folder, name), bytes, size);
  }
  return true;
}

static void build_into(const char *folder) {
  if (!process_isolate(build_in_isolation, (void *)folder)) exit(1);
}

// Differs with the compiler and with the text of the modules, so that several installations can share a cache.
static const char *cached_name(void) {
  Text key = {0};
  text_add(&key, host_identity()->key);
  StringList modules = module_names();
  FOR_EACH(module, modules) text_printf(&key, " %" PRIx64, hash_string(must_read(source_path(module), NULL)));
  return format("%s-%d.%d-%016" PRIx64, host_is_flang() ? "flang" : "gfortran", host_compiler.major,
                host_compiler.minor, hash_string(key.data));
}

const char *own_modules_directory(void) {
  static const char *folder;
  if (folder) return folder;
  folder = is_built(installed_folder()) ? installed_folder()
                                        : host_cache_folder(&(CacheEntry){cached_name(), is_built, build_into});
  if (!folder)
    fatal_at(
        NOWHERE,
        "cufc must build its modules for %s, but can write in neither %s; set XDG_CACHE_HOME to a folder of your own",
        host_title(), join(host_cache_roots(), " nor "));
  self_test_if_untested();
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

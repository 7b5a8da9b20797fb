// Finding a module and parsing what stands for it.
#include "summary/internal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

Name summary_marker(Name module) { return name_of(format("cufc_summary_%016" PRIx64, hash_string(module))); }

Name summary_name(const Unit *unit) {
  return unit->kind == UNIT_SUBMODULE ? name_of(format("%s@%s", unit->ancestor, unit->name)) : unit->name;
}

const char *summary_path(const ModuleSearch *search, const char *directory, Name name) {
  char *file = format("%s.%s", name, strchr(name, '@') && !search->for_flang ? "smod" : "mod");
  if (!search->for_flang && strstr(name, "@" PRIVATE_PART)) file = format("%.*s.smod", (int)strcspn(name, "@"), name);
  if (search->for_flang && strchr(file, '@')) *strchr(file, '@') = '-';
  return equal(directory, ".") ? file : format("%s/%s", directory, file);
}

static const char *if_present(const char *path) { return access(path, F_OK) == 0 ? path : NULL; }

static const char *directory_holding(const ModuleSearch *search, StringList directories, Name name) {
  FOR_EACH(directory, directories)
    if (if_present(summary_path(search, directory, name))) return directory;
  return NULL;
}

static void add_once(StringList *list, const char *string) {
  FOR_EACH(present, *list)
    if (equal(present, string)) return;
  PUSH(*list, string);
}

const char *summary_find(const ModuleSearch *search, Name name) {
  const char *directory = directory_holding(search, search->directories, name);
  if (!directory) directory = directory_holding(search, search->found_elsewhere, name);
  return directory ? summary_path(search, directory, name) : NULL;
}

static const char *in_intrinsic_directory(const ModuleSearch *search, Name name) {
  return search->intrinsic_directory ? if_present(summary_path(search, search->intrinsic_directory, name)) : NULL;
}

const char *module_locate(const ModuleSearch *search, Name name) {
  const char *path = summary_find(search, name);
  if (!path) path = in_intrinsic_directory(search, name);
  const char *directory = path ? NULL : directory_holding(search, search->recorded, name);
  return directory ? summary_path(search, directory, name) : path;
}

const char *module_library_source(const ModuleSearch *search, Name name) {
  return search->library_directory ? if_present(format("%s/%s.f90", search->library_directory, name)) : NULL;
}

static Unit *parse_module(Source *source, Name name, Location use) {
  File *file = parse_file(source);
  FOR_EACH(unit, file->units) {
    bool is_module = unit->kind == UNIT_MODULE || unit->kind == UNIT_SUBMODULE;
    if (!file->problem && is_module && summary_name(unit) == name) return unit;
  }
  error_at(use, "'%s' is damaged or does not hold module '%s'; compile that module again", source->path, name);
  return NULL;
}

static LoadedModule from_text(const char *path, const char *text, ModuleOrigin origin, Name name, Location use) {
  Source *source = source_from_text(path, text, NEW(SourceOptions, .cuda = true));
  return (LoadedModule){parse_module(source, name, use), origin, 4, 4, NEW_ARRAY(CodeRules, 1)};
}

static int header_number(const char *header, const char *key) {
  const char *found = strstr(header, key);
  return found ? (int)strtol(found + strlen(key), NULL, 10) : 0;
}

static const CodeRules *header_rules(const char *header) {
  CodeRules *rules = NEW_ARRAY(CodeRules, 1);
  for (const char *flag = strstr(header, " -"); flag; flag = strstr(flag + 1, " -"))
    code_rules_apply(rules, substring(flag + 1, strcspn(flag + 1, " ")));
  return rules;
}

static void record_directories(ModuleSearch *search, const char *summary) {
  for (const char *line = strstr(summary, SUMMARY_USES); line; line = strstr(line + 1, SUMMARY_USES)) {
    const char *directory = strchr(substring(line + 1, strcspn(line + 1, "\n")), '/');
    if (directory) add_once(&search->recorded, directory);
  }
}

typedef struct {
  ModuleFile file;
  uint64_t hash;
  const Fingerprint *fingerprint; // worked out only if the hash is not enough
} Current;

static Current *current_file(const ModuleSearch *search, Name name) {
  static Map currents;
  const char *path = map_get(&currents, name) ? NULL : module_locate(search, name);
  ModuleFile found;
  if (path && module_file_open(path, &found))
    map_put(&currents, name, NEW(Current, found, module_file_hash(&found), NULL));
  return map_get(&currents, name);
}

// `record` is what follows the name in a summary's line for a module that it uses.
static bool is_as_recorded(Current *current, Name name, const char *record) {
  char *rest;
  Fingerprint recorded;
  if (current->hash == strtoull(record, &rest, 16)) return true;
  if (*rest != ' ' || !fingerprint_read(rest + 1, &recorded)) return false;
  if (!current->fingerprint) {
    Fingerprint fingerprint = fingerprint_of(&current->file, name);
    current->fingerprint = arena_copy(&fingerprint, sizeof fingerprint);
  }
  return fingerprints_agree(recorded, *current->fingerprint);
}

// A summary is read against today's modules, and the object beside it was built against those that it lists.
static void check_freshness(const ModuleSearch *search, const ModuleFile *file, Name name, Location use) {
  for (const char *line = file->summary; (line = strstr(line, SUMMARY_USES));) {
    line += strlen(SUMMARY_USES);
    size_t length = strcspn(line, " \n");
    Name used = name_from(line, length);
    Current *current = current_file(search, used);
    if (!current || is_as_recorded(current, used, line + length)) continue;
    // A library such as MPI may be upgraded under modules that the user cannot rebuild.
    (current->file.summary ? error_at : warning_at)(
        use, "'%s' is stale: module '%s' has changed since it was written; compile module '%s' again", file->path, used,
        name);
  }
}

// In a summary of version 1, as in the object beside it, acc_handle_kind is 4. Its USE statements are led to a module
// that differs from ours in just that.
#define NARROW_HANDLES "cufc_narrow_handles_"

static void use_narrow_handles(const ModuleSearch *search, const Unit *unit) {
  StmtList uses = summary_statements(unit, STMT_USE);
  FOR_EACH(use, uses)
    if (is_one_of(use->name, " openacc accel_lib ") && !summary_find(search, use->name))
      use->name = name_of(format(NARROW_HANDLES "%s", use->name));
}

static const char *narrow_handles_text(Name name) {
  return format("module %s\n"
                "use %s, cufc_wide_handle_kind => acc_handle_kind\n"
                "integer(4), parameter :: acc_handle_kind = 4\n"
                "end module\n",
                name, name + strlen(NARROW_HANDLES));
}

// See offload/outline.h.
static const char outline_module[] = "module " OUTLINE_MODULE "\n"
                                     "integer :: cufc_unnamed_scalar\n"
                                     "interface\n"
                                     "subroutine " OUTLINE_REASON "(reason)\n"
                                     "character(*), intent(in) :: reason\n"
                                     "end subroutine\n"
                                     "subroutine cufc_reads(x)\n"
                                     "!dir$ ignore_tkr x\n"
                                     "type(*), dimension(..), intent(in) :: x\n"
                                     "end subroutine\n"
                                     "subroutine cufc_writes(x)\n"
                                     "!dir$ ignore_tkr x\n"
                                     "type(*), dimension(..) :: x\n"
                                     "end subroutine\n"
                                     "end interface\n"
                                     "end module\n";

static LoadedModule from_summary(ModuleSearch *search, const ModuleFile *file, Name name, Location use) {
  const char *header = substring(file->summary, strcspn(file->summary, "\n"));
  int version = header_number(header, SUMMARY_OPENING);
  if (version < OLDEST_SUMMARY_VERSION || version > SUMMARY_VERSION) {
    error_at(use, "'%s' was written by another version of cufc; compile module '%s' again", file->path, name);
    return (LoadedModule){0};
  }
  record_directories(search, file->summary);
  check_freshness(search, file, name, use);
  SourceOptions *options =
      NEW(SourceOptions, .cuda = true, .fixed_form = strstr(header, " fixed ") != NULL,
          .backslash = header_number(header, "backslash=") != 0, .openacc = header_number(header, "openacc=") != 0);
  Unit *unit = parse_module(source_from_text(file->path, file->summary, options), name, use);
  if (unit && version == 1) use_narrow_handles(search, unit);
  return (LoadedModule){unit, MODULE_OURS, header_number(header, " integer="), header_number(header, " real="),
                        version == 1 ? NULL : header_rules(header)};
}

static LoadedModule from_file(ModuleSearch *search, const char *path, ModuleOrigin origin, Name name, Location use) {
  if (origin != MODULE_LIBRARY) add_once(&search->files_read, path);
  ModuleFile file;
  const char *text = module_file_open(path, &file) ? module_file_text(&file) : NULL;
  const char *host = search->for_flang ? "flang" : "gfortran";
  if (text && search->for_flang != (file.flang_text != NULL)) {
    error_at(use, "'%s' is for %s, but the host compiler is %s; compile module '%s' again", path,
             search->for_flang ? "gfortran" : "flang", host, name);
    return (LoadedModule){0};
  }
  if (text && file.summary) return from_summary(search, &file, name, use);
  if (text && strstr(text, summary_marker(name))) {
    error_at(use, "'%s' has lost the part that cufc adds to it; compile module '%s' again with cufc", path, name);
    return (LoadedModule){0};
  }
  if (text && search->for_flang) {
    Source *source =
        source_from_text(path, flang_module_text(text), NEW(SourceOptions, .cuda = true, .backslash = true));
    return (LoadedModule){parse_module(source, name, use), origin, 4, 4, NEW_ARRAY(CodeRules, 1)};
  }
  const char *problem = format("it is unreadable, damaged or not a module file of %s", host);
  const char *fortran = text ? foreign_module_text(search, name, text, &problem) : NULL;
  if (fortran) return from_text(path, fortran, origin, name, use);
  error_at(use, "cannot use '%s': %s", path, problem);
  return (LoadedModule){0};
}

// Someone may name our library's directory with -I, or copy its .mod files, which have no summaries.
static bool is_library_copy(const ModuleSearch *search, const char *path, Name name) {
  ModuleFile found, ours;
  return module_library_source(search, name) && module_file_open(path, &found) &&
         module_file_open(summary_path(search, search->library_directory, name), &ours) &&
         module_file_hash(&found) == module_file_hash(&ours);
}

static void refuse_if_lacking(Name name, Location use) {
  static const struct {
    const char *modules, *library;
  } lacking[] = {
      {" cutensor cutensor_v2 cutensorex ", "cuTENSOR"},
      {" nvshmem ", "NVSHMEM"},
      {" cublasxt ", "cuBLASXt"},
      {" cublasmp ", "cuBLASMp"},
      {" cusolvermp ", "cuSOLVERMp"},
      {" nvlamath ", "NVLAmath"},
  };
  for (int i = 0; i < COUNT_OF(lacking); i++)
    if (strstr(lacking[i].modules, format(" %s ", name)))
      error_at(use, "module '%s' belongs to NVIDIA's library %s, which cufc lacks", name, lacking[i].library);
}

LoadedModule summary_load(ModuleSearch *search, Name name, bool intrinsic, Location use) {
  const char *path = intrinsic ? NULL : summary_find(search, name);
  if (path && !is_library_copy(search, path, name)) return from_file(search, path, MODULE_FOREIGN, name, use);

  const char *text = builtin_module_text(name, search->for_flang);
  if (starts_with(name, NARROW_HANDLES)) text = narrow_handles_text(name);
  if (equal(name, OUTLINE_MODULE)) text = outline_module;
  if (text) return from_text(name, text, MODULE_LIBRARY, name, use);
  path = module_library_source(search, name);
  text = path ? read_file(path, NULL) : NULL;
  if (text) return from_text(path, text, MODULE_LIBRARY, name, use);
  path = in_intrinsic_directory(search, name);
  if (path) return from_file(search, path, MODULE_LIBRARY, name, use);

  const char *directory = intrinsic ? NULL : directory_holding(search, search->recorded, name);
  if (!directory) {
    refuse_if_lacking(name, use);
    return (LoadedModule){0};
  }
  add_once(&search->found_elsewhere, directory);
  return from_file(search, summary_path(search, directory, name), MODULE_FOREIGN, name, use);
}

const char *summary_in_file(const char *path) {
  ModuleFile file;
  errno = 0;
  if (module_file_open(path, &file)) return file.summary ? file.summary : "";
  error_at(NOWHERE, "cannot read '%s': %s", path, errno ? strerror(errno) : "it is damaged or not a module file");
  return NULL;
}

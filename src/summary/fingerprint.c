// Telling a module that has changed from one that has only been compiled again.
#include "summary/internal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static uint64_t combined(uint64_t a, uint64_t b) { return hash_bytes((uint64_t[]){a, b}, 2 * sizeof a) | 1; }

// The host rewriter adds names of its own, and a procedure that hands out the module's data. flang's `!need$` lines
// hold checksums, which cover summaries too.
static uint64_t hash_declarations(const char *fortran) {
  uint64_t hash = 1;
  bool is_in_addition = false;
  StringList lines = split_lines(fortran);
  FOR_EACH(line, lines) {
    is_in_addition |= starts_with(line, "subroutine cufc_data_");
    bool is_ours = strstr(line, "::cufc_") || strstr(line, ":: cufc_data_") || strstr(line, ":: cufc_offloads_") ||
                   starts_with(line, "!need$");
    bool is_bracket = is_one_of(line, " interface contains ") || equal(line, "end interface");
    if (!is_in_addition && !is_ours && !is_bracket) {
      // Private entities are numbered in the order in which they were met.
      char *copy = format("%s", line);
      for (char *at = copy; (at = strstr(at, "cufc_private_"));) {
        at += strlen("cufc_private_");
        size_t digits = strspn(at, "0123456789");
        memmove(at, at + digits, strlen(at + digits) + 1);
      }
      hash = combined(hash, hash_string(copy));
    }
    if (starts_with(line, "end")) is_in_addition = false;
  }
  return hash;
}

static uint64_t host_view(const ModuleFile *file, Name name) {
  if (file->flang_text) return hash_declarations(flang_module_text(file->flang_text));
  const char *text = module_file_text(file), *problem;
  // To translate one that passes on all of MPI would slow each compilation. Its first line names the source file.
  enum { LONGEST_TRANSLATED = 256 << 10 };
  if (text && strlen(text) > LONGEST_TRANSLATED) return hash_string(text + strcspn(text, "\n"));
  // With no other module to be found, what it passes on from them is spelt out too.
  const char *fortran = text ? foreign_module_text(&(ModuleSearch){0}, name, text, &problem) : NULL;
  return fortran ? hash_declarations(fortran) : module_file_hash(file);
}

Fingerprint fingerprint_of(const ModuleFile *file, Name name) {
  Fingerprint fingerprint = {0};
  const char *line = file->summary ? strstr(file->summary, SUMMARY_HOLDS) : NULL;
  if (line && fingerprint_read(line + strlen(SUMMARY_HOLDS), &fingerprint)) return fingerprint;
  if (file->summary)
    fingerprint.levels[BODIES_DEVICE] = module_file_hash(file);
  else
    fingerprint.host_view = host_view(file, name);
  return fingerprint;
}

static void add_used(Fingerprint *own, Fingerprint used, bool has_device_parts) {
  for (int level = 0; level < BODIES_COUNT; level++)
    if (used.levels[level]) own->levels[level] = combined(own->levels[level], used.levels[level]);
  // Bodies may use its constants, which the host's view of this module need not show.
  for (int level = has_device_parts ? BODIES_DEVICE : BODIES_PURE; level < BODIES_COUNT; level++)
    if (own->levels[level] && used.host_view) own->levels[level] = combined(own->levels[level], used.host_view);
}

Fingerprint fingerprint_new(const ModuleSearch *search, const Source *source, const Unit *module,
                            const ModuleFile *file) {
  bool has_own = has_device_parts(module);
  Fingerprint fingerprint = {.host_view = has_own ? 0 : host_view(file, summary_name(module))};
  uint64_t kinds = combined((uint64_t)search->default_integer, (uint64_t)search->default_real);
  for (Bodies level = has_own ? BODIES_DEVICE : BODIES_PURE; level <= search->bodies; level++) {
    Text text = summary_text(search, source, module, level, false);
    fingerprint.levels[level] = combined(kinds, hash_string(text_string(&text)));
  }
  UsedList used = used_modules(search, module);
  FOR_EACH(other, used) add_used(&fingerprint, other->fingerprint, has_own);
  return fingerprint;
}

bool fingerprints_agree(Fingerprint a, Fingerprint b) {
  if (a.host_view != b.host_view || a.levels[BODIES_DEVICE] != b.levels[BODIES_DEVICE]) return false;
  // Bodies that only one of them has cannot be in two versions.
  for (int level = BODIES_PURE; level < BODIES_COUNT; level++)
    if (a.levels[level] && b.levels[level] && a.levels[level] != b.levels[level]) return false;
  return true;
}

const char *fingerprint_text(Fingerprint fingerprint) {
  Text text = {0};
  text_printf(&text, "%" PRIx64, fingerprint.host_view);
  for (int level = 0; level < BODIES_COUNT; level++) text_printf(&text, "-%" PRIx64, fingerprint.levels[level]);
  return text.data;
}

bool fingerprint_read(const char *text, Fingerprint *fingerprint) {
  char *end;
  if (!isxdigit((unsigned char)*text)) return false;
  fingerprint->host_view = strtoull(text, &end, 16);
  for (int level = 0; level < BODIES_COUNT; level++) {
    if (*end != '-') return false;
    fingerprint->levels[level] = strtoull(end + 1, &end, 16);
  }
  return true;
}

UsedList used_modules(const ModuleSearch *search, const Unit *module) {
  static Map known; // a file's modules are stored in order, so none changes after it has been used
  UsedList list = {0};
  StringList needs = summary_needs(module);
  FOR_EACH(name, needs) {
    const char *path = map_get(&known, name) ? NULL : summary_find(search, name);
    ModuleFile file;
    if (path && module_file_open(path, &file))
      map_put(&known, name, NEW(UsedModule, name, path, module_file_hash(&file), fingerprint_of(&file, name)));
    if (map_get(&known, name)) PUSH(list, map_get(&known, name));
  }
  return list;
}

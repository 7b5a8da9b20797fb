// flang refuses a module file if one beneath it has changed, and cudafor and our others change with each release of
// cufc, though they keep what they had. So flang gets copies of such files, which ask for no particular version of
// ours.
#include "summary/internal.h"

#include <dirent.h>
#include <stdio.h>

typedef struct {
  const char *path, *checksum;
  StringList needs; // its lines that start with FLANG_NEED
  bool is_settled;
  const char *copy; // the whole text, if it needs one
} Module;

typedef struct {
  Map users, ours; // from names to Modules
} Upgrade;

// Only the first lines are read, since a folder may hold many large files. NULL: it is not flang's.
static Module *read_header(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) return NULL;
  char line[256];
  Module *module = NULL;
  if (fgets(line, sizeof line, file) && starts_with(line, FLANG_OPENING))
    module = NEW(Module, .path = path, .checksum = flang_checksum_after(line, FLANG_OPENING));
  while (module && fgets(line, sizeof line, file) && starts_with(line, FLANG_NEED))
    PUSH(module->needs, substring(line, strcspn(line, "\n")));
  fclose(file);
  return module;
}

// Adds the modules that no earlier folder hides.
static void read_folder(const char *path, Map *modules, StringList *names) {
  DIR *folder = opendir(path);
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const char *suffix = strrchr(entry->d_name, '.');
    Name name = equal(suffix, ".mod") ? name_from(entry->d_name, (size_t)(suffix - entry->d_name)) : NULL;
    Module *module = name && !map_get(modules, name) ? read_header(format("%s/%s", path, entry->d_name)) : NULL;
    if (!module) continue;
    map_put(modules, name, module);
    PUSH(*names, name);
  }
  closedir(folder);
}

static void settle(Upgrade *upgrade, Module *module);

static Name needed_name(const char *need) { return name_of(strrchr(need, ' ') + 1); }

// Our module of that name, unless the user has another.
static const Module *our_module(const Upgrade *upgrade, Name name) {
  const Module *ours = map_get(&upgrade->ours, name), *users = map_get(&upgrade->users, name);
  return ours && (!users || equal(users->checksum, ours->checksum)) ? ours : NULL;
}

// A line that asks for a user's module asks for its copy instead, if it has one. A stale line stays, for flang to
// report.
static const char *upgraded_need(Upgrade *upgrade, const char *need) {
  const char *wanted = flang_checksum_after(need, FLANG_NEED);
  Module *needed = map_get(&upgrade->users, needed_name(need));
  if (needed) settle(upgrade, needed);
  if (!needed || !needed->copy || !equal(wanted, needed->checksum)) return need;
  return format(FLANG_NEED "%s%s", flang_checksum_after(needed->copy, FLANG_OPENING),
                need + strlen(FLANG_NEED) + strlen(wanted));
}

// Newer module files record a copy's checksum, so the copy must be the same under every release. Hence it drops the
// lines for all of our modules, even those that have not changed.
static void settle(Upgrade *upgrade, Module *module) {
  if (module->is_settled) return;
  module->is_settled = true;
  Text text = {0};
  bool differs = false;
  FOR_EACH(need, module->needs) {
    const Module *ours = our_module(upgrade, needed_name(need));
    if (ours) {
      differs |= !equal(flang_checksum_after(need, FLANG_NEED), ours->checksum);
    } else {
      const char *line = upgraded_need(upgrade, need);
      differs |= line != need;
      text_printf(&text, "%s\n", line);
    }
  }
  const char *rest = differs ? read_file(module->path, NULL) : NULL;
  for (int skipped = 0; rest && skipped <= module->needs.count; skipped++) {
    rest = strchr(rest, '\n');
    if (rest) rest++;
  }
  if (!rest) return;
  text_add(&text, rest);
  module->copy = flang_file_text(text.data);
}

ModuleCopies flang_upgraded_modules(const ModuleSearch *search) {
  Upgrade upgrade = {0};
  StringList names = {0};
  read_folder(search->library_directory, &upgrade.ours, &(StringList){0});
  FOR_EACH(directory, search->directories) read_folder(directory, &upgrade.users, &names);
  FOR_EACH(directory, search->found_elsewhere) read_folder(directory, &upgrade.users, &names);
  ModuleCopies copies = {0};
  FOR_EACH(name, names) {
    Module *module = map_get(&upgrade.users, name);
    settle(&upgrade, module);
    if (module->copy) PUSH(copies, (ModuleCopy){name, module->copy});
  }
  return copies;
}

// Some entries of the runtime cannot be BIND(C), so they have the host compiler's usual names for external procedures,
// with one underscore at the end. Flags that change those names must not change ours.
#include "driver/driver.h"

static bool changes_underscores(void) {
  FOR_EACH(word, options.words)
    if (word.kind == WORD_FLAG && is_one_of(word.text, " -fno-underscoring -fsecond-underscore ")) return true;
  return false;
}

// The first word of each line that nm prints.
static StringList symbols_in(const char *flags, const char *path) {
  StringList command = split_words(format("nm --portability %s", flags)), names = {0};
  PUSH(command, path);
  int status;
  const char *listing = process_output(command, &status);
  if (status) fatal_at(NOWHERE, "cannot list the symbols of '%s': %s", path, listing);
  StringList lines = split_lines(listing);
  FOR_EACH(line, lines) PUSH(names, substring(line, strcspn(line, " ")));
  return names;
}

bool restore_runtime_names(const char *object) {
  if (!changes_underscores()) return true;
  StringList entries = symbols_in("--dynamic --defined-only", format("%s/libcufc.so.0", library_directory()));
  push_all(&entries, symbols_in("--extern-only --defined-only", format("%s/libcufc_static.a", library_directory())));
  StringList wanted = symbols_in("--undefined-only", object), command = split_words("objcopy");
  FOR_EACH(name, wanted) {
    size_t length = strlen(name);
    const char *usual =
        length > 2 && equal(name + length - 2, "__") ? substring(name, length - 1) : format("%s_", name);
    FOR_EACH(entry, entries)
      if (equal(entry, usual)) PUSH(command, format("--redefine-sym=%s=%s", name, usual));
  }
  PUSH(command, object);
  return process_run(command) == 0;
}

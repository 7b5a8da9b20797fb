// flang's module files, which are Fortran text:
//   !mod$ v1 sum:CHECKSUM          after a byte order mark; the checksum covers all later lines
//   !need$ CHECKSUM n NAME         for each module that it uses; flang refuses any other version of that one
//   module ... end
// The summary follows as comments, so it changes the checksum.
#include "summary/internal.h"

#include <inttypes.h>

#define COMMENT "!| "
enum { CHECKSUM_DIGITS = 16, FIRST_LINE_SIZE = sizeof FLANG_OPENING + CHECKSUM_DIGITS };

// FNV-1a, as flang computes it.
static const char *checksum(const char *text) {
  uint64_t sum = 0xcbf29ce484222325;
  for (; *text; text++) sum = (sum ^ (unsigned char)*text) * 0x100000001b3;
  return format("%016" PRIx64, sum);
}

const char *flang_checksum_after(const char *line, const char *opening) {
  line += strlen(opening);
  return substring(line, strnlen(line, CHECKSUM_DIGITS));
}

const char *flang_file_text(const char *later_lines) {
  return format(FLANG_OPENING "%s\n%s", checksum(later_lines), later_lines);
}

bool flang_file_open(ModuleFile *file) {
  if (file->size < FIRST_LINE_SIZE || !starts_with(file->bytes, FLANG_OPENING)) return false;
  const char *text = file->bytes + FIRST_LINE_SIZE;
  if (!starts_with(file->bytes + strlen(FLANG_OPENING), checksum(text))) return false;
  const char *comments = strstr(text, "\n" COMMENT SUMMARY_OPENING);
  file->flang_text = comments ? substring(text, (size_t)(comments + 1 - text)) : text;
  if (!comments) return true;
  Text summary = {0};
  StringList lines = split_lines(comments + 1);
  FOR_EACH(line, lines)
    if (starts_with(line, COMMENT)) text_printf(&summary, "%s\n", line + strlen(COMMENT));
  file->summary = summary.data;
  return true;
}

const char *flang_file_with_summary(const ModuleFile *file, Name name, const char *summary) {
  static Map checksums; // of the earlier modules of this source, which flang knew without their summaries
  Text text = {0};
  StringList lines = split_lines(file->flang_text);
  FOR_EACH(line, lines) {
    const char *needed = starts_with(line, FLANG_NEED) ? map_get(&checksums, name_of(strrchr(line, ' ') + 1)) : NULL;
    if (needed) text_printf(&text, FLANG_NEED "%s", needed);
    text_printf(&text, "%s\n", needed ? line + strlen(FLANG_NEED) + CHECKSUM_DIGITS : line);
  }
  lines = split_lines(summary);
  FOR_EACH(line, lines) text_printf(&text, COMMENT "%s\n", line);
  map_put(&checksums, name, (void *)checksum(text_string(&text)));
  return flang_file_text(text_string(&text));
}

// What the host rewriter added to a module of ours is in no summary, and C_PTR's component has another name here.
const char *flang_module_text(const char *text) {
  static const char component[] = "(__address=";
  Text out = {0};
  StringList lines = split_lines(text);
  FOR_EACH(line, lines) {
    if (starts_with(line, "use") && strstr(line, ",only:cufc_")) continue;
    for (const char *found; (found = strstr(line, component)); line = found + strlen(component))
      text_printf(&out, "%.*s(", (int)(found - line), line);
    text_printf(&out, "%s\n", line);
  }
  return text_string(&out);
}

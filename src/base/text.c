// Building strings, and reading files into them.
#include "base/base.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static char *room_for(Text *text, size_t extra) {
  if (!text->data || text->length + extra >= text->capacity) {
    text->capacity = 2 * text->length + extra + 1;
    char *larger = arena_allocate(text->capacity);
    text->data = text->data ? memcpy(larger, text->data, text->length) : larger;
  }
  return text->data + text->length;
}

void text_append(Text *text, const char *data, size_t length) {
  char *end = room_for(text, length);
  if (length) memcpy(end, data, length);
  end[length] = '\0';
  text->length += length;
}

void text_add(Text *text, const char *string) { text_append(text, string, strlen(string)); }

void text_vprintf(Text *text, const char *pattern, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t length = (size_t)vsnprintf(NULL, 0, pattern, again);
  va_end(again);
  vsnprintf(room_for(text, length), length + 1, pattern, arguments);
  text->length += length;
}

void text_printf(Text *text, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(text, pattern, arguments);
  va_end(arguments);
}

char *format(const char *pattern, ...) {
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  return text.data;
}

bool is_one_of(const char *word, const char *words) {
  size_t length = strlen(word);
  for (const char *at = words; length && (at = strstr(at, word)); at++)
    if (at > words && at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}

char *substring(const char *start, size_t length) { return memcpy(arena_allocate(length + 1), start, length); }

const char *join(StringList strings, const char *separator) {
  Text text = {0};
  FOR_EACH(string, strings) text_printf(&text, "%s%s", string_index ? separator : "", string);
  return text_string(&text);
}

const char *c_string_literal(const char *data, size_t length) {
  Text text = {0};
  text_add(&text, "\"");
  for (size_t i = 0; i < length; i++) {
    unsigned char c = (unsigned char)data[i];
    bool plain = c >= ' ' && c <= '~' && !strchr("\"\\?", c); // '?' could start a trigraph
    if (plain) text_append(&text, &data[i], 1);
    if (!plain) text_printf(&text, "\\%03o", c);
  }
  text_add(&text, "\"");
  return text.data;
}

char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  Text text = {0};
  struct stat status;
  if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
    arena_allow((size_t)status.st_size);
    room_for(&text, (size_t)status.st_size);
  }
  char block[1 << 16];
  size_t length;
  do {
    length = fread(block, 1, sizeof block, file);
    text_append(&text, block, length);
  } while (length == sizeof block);
  int problem = ferror(file) ? errno : 0;
  fclose(file);
  errno = problem;
  if (size) *size = text.length;
  return problem ? NULL : text.data;
}

StringList split_lines(const char *text) {
  StringList lines = {0};
  for (; *text; text += strlen(LAST(lines)), text += *text == '\n') PUSH(lines, substring(text, strcspn(text, "\n")));
  return lines;
}

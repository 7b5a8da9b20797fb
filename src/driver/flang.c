// flang as the host compiler. The rest of the driver speaks gfortran's options, which are translated here.
#include "driver/driver.h"

#include <fnmatch.h>
#include <stdio.h>

#define UNCHECKED "(unchecked)" // flang cannot make this check, which leaves a right program as it is
#define REFUSED "(refused)"     // flang cannot do this, and the program might mean something else without it

// The first row that matches is taken. Anything else goes to flang as it is.
static const struct {
  const char *patterns, *instead;
  int last_version; // to which the row applies; 0: all
} translations[] = {
    {"-Wl,* -Werror", "=", 0},
    // flang does these unasked, or they only tune gfortran's messages and code.
    {"-W* -fallow-* -fcray-pointer -fdollar-ok -ffree-line-length-* -frecursive -frealloc-lhs -fbacktrace "
     "-fno-backtrace -fdiagnostics-* -fmax-errors=* -fno-range-check -std=gnu -std=legacy -mstringop-strategy=* "
     "-ffunction-sections -fdata-sections -fcheck=no-* -pipe -fpad-source",
     "", 0},
    {"-funroll-loops", "", 19},
    // A program that is right without reallocation means the same with it.
    {"-fno-realloc-lhs", "", 19},
    // Its integers always wrap.
    {"-fwrapv -fno-wrapv", "", 19},
    // These follow from the options as they finally stand.
    {"-fdefault-real-8 -fdefault-double-8 -fdefault-integer-8 -fno-default-* -fopenmp -fno-openmp", "", 0},
    {"-fcheck=* -ffpe-trap=* -ftrapv", UNCHECKED, 0},
    {"-finit-local-zero -finit-derived -finit-integer=* -finit-real=* -finit-logical=* -finit-character=*", REFUSED, 0},
    {"-fno-pad-source", REFUSED, 0},
    {"-Xlinker", "", 0}, // its value goes by -Wl
    {"-std=f*", "-std=f2018", 0},
    {"-pedantic-errors", "-pedantic -Werror", 0},
    {"-O -Og", "-O1", 0},
    {"-Os -Oz", "-O2", 0},
    {"-g0", "", 0},
    {"-g[1-3] -ggdb* -gdwarf*", "-g", 0},
};

static bool matches(const char *patterns, const char *word) {
  StringList list = split_words(patterns);
  FOR_EACH(pattern, list)
    if (fnmatch(pattern, word, 0) == 0) return true;
  return false;
}

static const char *translated(const char *flag) {
  for (int i = 0; i < COUNT_OF(translations); i++) {
    bool applies = !translations[i].last_version || host_compiler.major <= translations[i].last_version;
    if (applies && matches(translations[i].patterns, flag)) return translations[i].instead;
  }
  return "=";
}

// flang warns of each of these when it only compiles.
static bool is_for_linker(const char *previous, const char *word) {
  return matches("-l -L -Xlinker", previous) ||
         (!equal(previous, "-o") && matches("-l* -L* -Wl,* -shared -static -rdynamic", word));
}

StringList flang_command(StringList command, bool compiles) {
  StringList out = {0};
  FOR_EACH(word, command) {
    const char *previous = word_index ? command.items[word_index - 1] : "";
    const char *instead = matches("-o -X*", previous) ? "=" : translated(word);
    if (compiles && is_for_linker(previous, word)) continue;
    if (equal(previous, "-Xlinker"))
      PUSH(out, format("-Wl,%s", word));
    else if (equal(instead, "="))
      PUSH(out, word);
    else if (!equal(instead, UNCHECKED) && !equal(instead, REFUSED))
      push_all(&out, split_words(instead));
    else if (compiles && equal(instead, REFUSED))
      fatal_at(NOWHERE, "flang has nothing like %s; use gfortran as the host compiler", word);
    else if (compiles)
      warning_at(NOWHERE, "flang has nothing like %s, so host code goes unchecked", word);
  }
  if (options.openmp) PUSH(out, "-fopenmp");
  if (!compiles) return out;
  if (host_compiler.major < 20) push_all(&out, split_words("-mmlir -allow-assumed-rank"));
  if (options.default_integer == 8) PUSH(out, "-fdefault-integer-8");
  if (options.default_real == 8) push_all(&out, split_words("-fdefault-real-8 -fdefault-double-8"));
  return out;
}

static const char *users_line(const char *message, const Source *source) {
  FOR_EACH(line, source->lines)
    if (starts_with(message, format("%s:%d:", line.file, line.number))) return line.text;
  return NULL;
}

// A message is a line with a place, and then indented lines that quote the text there. Notes have no severity.
void flang_show_messages(const char *log, const Source *source) {
  const char *text = read_file(log, NULL);
  StringList lines = split_lines(text ? text : "");
  bool is_about_our_code = false;
  for (int first = 0, end; first < lines.count; first = end) {
    const char *message = lines.items[first];
    bool quotes_our_code = false;
    for (end = first + 1; end < lines.count && lines.items[end][0] == ' '; end++)
      quotes_our_code |= strstr(lines.items[end], "cufc_") != NULL;
    if (strstr(message, "error: ")) is_about_our_code = false;
    if (strstr(message, "warning: ") || strstr(message, "portability: ")) is_about_our_code = strstr(message, "'cufc_");
    if (is_about_our_code || starts_with(message, "error: Semantic errors in")) continue;
    const char *original = quotes_our_code ? users_line(message, source) : NULL;
    for (int i = first; i < (original ? first + 1 : end); i++) fprintf(stderr, "%s\n", lines.items[i]);
    if (original) fprintf(stderr, "  %s\n", original);
  }
}

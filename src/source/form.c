// The layout of one line in free or fixed form: comments, sentinels, labels and continuation marks.
#include "source/internal.h"

#include <strings.h>

static bool has_prefix(const char *text, const char *prefix) { return strncasecmp(text, prefix, strlen(prefix)) == 0; }

// The offset of the character that makes the whole line a comment, or -1.
static int comment_mark(const char *text, const SourceOptions *options) {
  if (options->fixed_form && text[0] && strchr("cC*", text[0])) return 0;
  int first = skip_blanks(text, 0);
  bool in_column_6 = options->fixed_form && first == FIXED_MARGIN - 1 && !memchr(text, '\t', (size_t)first);
  return text[first] == '!' && !in_column_6 ? first : -1;
}

// `text` follows a comment mark.
static Sentinel directive_sentinel(const char *text, const SourceOptions *options) {
  if (has_prefix(text, "$cuf")) return options->cuda ? SENTINEL_CUF : SENTINEL_NONE;
  if (has_prefix(text, "dir$") || has_prefix(text, "pgi$") || has_prefix(text, "nvf$")) return SENTINEL_DIR;
  Sentinel sentinel = SENTINEL_NONE;
  if (has_prefix(text, "$acc")) sentinel = SENTINEL_ACC;
  if (has_prefix(text, "$omp") && options->openmp) sentinel = SENTINEL_OMP;
  return sentinel && (options->fixed_form || !is_word_character(text[SENTINEL_LENGTH - 1])) ? sentinel : SENTINEL_NONE;
}

static void skip_ampersand(const char *text, Layout *layout) {
  int first = skip_blanks(text, layout->body);
  layout->continuation = text[first] == '&';
  if (layout->continuation) layout->body = first + 1;
}

static void read_column_6(const char *text, Layout *layout) {
  char mark = text[FIXED_MARGIN - 1];
  layout->continuation = mark && !is_blank(mark) && mark != '0';
  layout->body = mark ? FIXED_MARGIN : FIXED_MARGIN - 1;
}

static Layout directive_layout(const char *text, int mark, const SourceOptions *options) {
  Layout layout = {.sentinel = directive_sentinel(text + mark + 1, options), .sentinel_at = mark};
  layout.comment = !layout.sentinel;
  if (layout.comment) return layout;
  layout.body = mark + SENTINEL_LENGTH;
  if (options->fixed_form && mark == 0) read_column_6(text, &layout);
  if (!layout.continuation) skip_ampersand(text, &layout);
  return layout;
}

static Layout fixed_layout(const char *text) {
  bool debug_line = (text[0] == 'd' || text[0] == 'D') && (!text[1] || is_blank(text[1]) || is_digit(text[1]));
  if (debug_line) return (Layout){.comment = true};
  Layout layout = {0};
  for (int i = 0; i < FIXED_MARGIN; i++) {
    if (text[i] == '\t') {
      layout.continuation = is_digit(text[i + 1]) && text[i + 1] != '0';
      layout.body = i + 1 + layout.continuation;
      layout.shift = FIXED_MARGIN - layout.body;
      return layout;
    }
    if (i == FIXED_MARGIN - 1) break;
    if (!text[i] || text[i] == '!') return (Layout){.label = layout.label, .body = i};
    if (is_digit(text[i])) layout.label = 10 * layout.label + text[i] - '0';
    if (!is_digit(text[i]) && !is_blank(text[i])) return (Layout){.bad_label = true};
  }
  read_column_6(text, &layout);
  return layout;
}

Layout line_layout(const char *text, const SourceOptions *options) {
  if (!text[skip_blanks(text, 0)]) return (Layout){.comment = true};
  int mark = comment_mark(text, options);
  if (mark >= 0) return directive_layout(text, mark, options);
  if (options->fixed_form) return fixed_layout(text);
  Layout layout = {0};
  skip_ampersand(text, &layout);
  return layout;
}

int skip_literal(const char *text, int at, int end, char *quote, bool backslash) {
  for (; at < end; at++) {
    bool escapes_next = (backslash && text[at] == '\\') || (text[at] == *quote && text[at + 1] == *quote);
    if (escapes_next && at + 1 < end) {
      at++;
    } else if (text[at] == *quote) {
      *quote = 0;
      return at + 1;
    }
  }
  return end;
}

Ending line_ending(const Line *line, int body, const SourceOptions *options) {
  const char *text = line->text.data;
  Ending ending = {.end = body, .quote = line->quote, .quote_at = body};
  while (text[ending.end] && (ending.quote || text[ending.end] != '!')) {
    if (ending.quote) {
      ending.end = skip_literal(text, ending.end, line_length(line), &ending.quote, options->backslash);
    } else if (is_quote(text[ending.end++])) {
      ending.quote_at = ending.end - 1;
      ending.quote = text[ending.quote_at];
    }
  }
  if (options->fixed_form) return ending;
  int last = ending.end - 1;
  while (last >= body && is_blank(text[last])) last--;
  ending.continued = last >= body && text[last] == '&';
  if (ending.continued) ending.end = last;
  if (!ending.continued) ending.quote = 0;
  return ending;
}

// After a fixed-form `!@cuf`, a label or an & cannot stand in its proper columns, so it is moved there.
static void move_into_margin(char *text, int at) {
  int first = skip_blanks(text, at), last = first;
  if (first < FIXED_MARGIN) return;
  while (is_digit(text[last])) last++;
  bool is_label = last > first && last - first < FIXED_MARGIN && is_blank(text[last]);
  if (text[first] != '&' && !is_label) return;
  memset(text, ' ', (size_t)first);
  if (is_label) memcpy(text, text + first, (size_t)(last - first));
  if (!is_label) text[FIXED_MARGIN - 1] = '&';
  memset(text + first, ' ', is_label ? (size_t)(last - first) : 1);
}

static bool is_openmp_conditional(const char *text, int mark, const SourceOptions *options) {
  if (!options->openmp || text[mark + 1] != '$') return false;
  if (!options->fixed_form) return is_blank(text[mark + 2]) || text[mark + 2] == '&';
  size_t margin = 2 + strspn(text + 2, " 0123456789");
  return mark == 0 && (margin >= FIXED_MARGIN - 1 || text[margin] == '\t');
}

void blank_live_sentinel(Line *line, const SourceOptions *options) {
  char *text = line->text.data;
  int mark = comment_mark(text, options);
  if (mark < 0) return;
  if (options->cuda && has_prefix(text + mark + 1, "@cuf")) {
    char next = text[mark + SENTINEL_LENGTH];
    bool column_6 = options->fixed_form && mark == 0 && !is_letter(next);
    if (next && !is_blank(next) && next != '&' && !column_6) return;
    memset(text + mark, ' ', SENTINEL_LENGTH);
    if (options->fixed_form) move_into_margin(text, mark + SENTINEL_LENGTH);
  } else if (is_openmp_conditional(text, mark, options)) {
    memset(text + mark, ' ', 2);
  }
}

void cut_sequence_field(Line *line, const SourceOptions *options) {
  if (!options->fixed_form) return;
  char *text = line->text.data;
  Layout layout = line_layout(text, options);
  if (layout.comment && (text[0] == 'd' || text[0] == 'D')) text[0] = 'C'; // host compilers differ on debug lines
  if (options->fixed_line_length <= FIXED_MARGIN || line->rewritten) return;
  int width = options->fixed_line_length - layout.shift;
  if (line_length(line) > width) line_truncate(line, width);
  line->padding = options->unpadded ? 0 : width - line_length(line);
}

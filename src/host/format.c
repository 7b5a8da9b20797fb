// Formats that gfortran would reject.
#include "host/internal.h"

// The first of `wanted` that is in no string of the format, or NULL.
static const char *find_unquoted(const char *text, const char *wanted) {
  for (char quote = 0; *text; text++) {
    if (quote ? *text == quote : *text == '\'' || *text == '"') quote = (char)(quote ? 0 : *text);
    if (!quote && strchr(wanted, *text)) return text;
  }
  return NULL;
}

// A `*` with no group after it is only an error if the statement is reached.
static bool is_malformed(const char *text) {
  for (; (text = find_unquoted(text, "*")); text++)
    if (text[1 + strspn(text + 1, " ")] != '(') return true;
  return false;
}

// A character expression for a format such as (<n>f8.3), or NULL if it is no such format.
static const char *with_values(const char *text) {
  const char *open = find_unquoted(text, "<hH"); // a Hollerith constant may hold anything
  StringList parts = {0};
  for (const char *close; open && *open == '<' && (close = strchr(open, '>')); open = find_unquoted(text, "<")) {
    PUSH(parts, string_literal(substring(text, (size_t)(open - text))));
    PUSH(parts, format("@digits_of(@int(%.*s, 8))", (int)(close - open - 1), open + 1));
    text = close + 1;
  }
  return parts.count ? format("%s//%s", join(parts, "//"), string_literal(text)) : NULL;
}

void mend_format_statement(const Stmt *statement) {
  if (with_values(format_of(statement))) splice(statement->span, "format()");
}

void mend_format(Term *given) {
  if (given->kind != TERM_LITERAL) return;
  const char *text = given->type.class == TYPE_CHARACTER ? given->source->text : NULL;
  int64_t label;
  if (fold_integer(given, &label)) text = labelled_format(unit_scope(work->scope)->unit, label);
  const char *computed = text ? with_values(text) : NULL;
  if (computed) {
    splice(given->source->span, "%s", computed);
  } else if (given->type.class == TYPE_CHARACTER && is_malformed(given->source->text)) {
    const char *copy = new_variable("character(:), allocatable", 0);
    before("%s = %s", copy, text_of(given));
    splice(given->source->span, "%s", copy);
  }
}

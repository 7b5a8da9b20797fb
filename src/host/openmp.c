// Device data under OpenMP. The host compiler makes each thread's private copy with malloc, in host memory.
#include "host/internal.h"

#include <strings.h>

static Map privatized;

bool is_openmp(const Stmt *statement) {
  return statement->kind == STMT_DIRECTIVE && statement->span.statement->sentinel == SENTINEL_OMP;
}

bool starts_with_word(const Stmt *directive, const char *word) {
  return strncasecmp(directive->span.statement->text, word, strlen(word)) == 0;
}

static void note_private(const Stmt *directive, Name clause, Span span) {
  Symbol *symbol = lookup(directive->scope, name_of(span_text(span)));
  if (!symbol || symbol_space(symbol) == SPACE_HOST) return;
  if (is_device_space(symbol_space(symbol)) && is_one_of(clause, " if num_threads final priority schedule "))
    error_at(span_location(span), "'%s' is in device memory, which OpenMP's '%s' cannot read", symbol->spelling,
             clause);
  if (equal(clause, "threadprivate") && is_static_data(symbol))
    error_at(span_location(span), "'%s' is CUDA data, so it must be allocatable to be THREADPRIVATE", symbol->spelling);
  if (has(symbol, ATTR(POINTER))) return;
  bool is_movable = has(symbol, ATTR(ALLOCATABLE)) || is_static_data(symbol);
  bool is_plain = equal(clause, "private");
  if (!is_plain && !is_one_of(clause, " firstprivate lastprivate copyprivate copyin reduction ")) return;
  if (is_device_space(symbol_space(symbol)) && !is_plain)
    error_at(span_location(span), "'%s' is in device memory, which OpenMP's '%s' cannot copy", symbol->spelling,
             clause);
  else if (is_device_space(symbol_space(symbol)) && !is_movable)
    error_at(span_location(span), "'%s' is in device memory, so only a local variable or an allocatable can be private",
             symbol->spelling);
  else if (is_movable)
    map_put(&privatized, symbol, symbol);
}

static void note_clauses(const Stmt *directive) {
  const char *text = directive->span.statement->text;
  Name clause = "";
  for (int at = 0, depth = 0; text[at]; at++) {
    depth += (text[at] == '(') - (text[at] == ')');
    int end = at;
    while (is_name_character(text[end])) end++;
    if (end == at) continue;
    if (!depth) clause = name_from(text + at, (size_t)(end - at));
    if (depth == 1) note_private(directive, clause, (Span){directive->span.statement, at, end});
    at = end - 1;
  }
}

static bool send_term_home(Term *term, void *sent) {
  if (term->kind != TERM_SYMBOL || !map_get(&privatized, term->symbol) || map_get(sent, term->symbol)) return true;
  map_put(sent, term->symbol, term);
  before("%s", sent_home(place_of(term)));
  return true;
}

// Assignments work in any memory, so a private copy moves when a procedure or a kernel may first see it.
void send_private_data_home(Stmt *statement) {
  if (privatized.count && (statement->kind == STMT_CALL || statement->kind == STMT_KERNEL_LOOP ||
                           statement->kind == STMT_ASSIGN || statement->kind == STMT_ASSOCIATE))
    walk_terms((StmtList){&statement, 1, 1}, send_term_home, &(Map){0});
}

// Static data is bound before threads can race for it.
void prepare_openmp(StmtList list, int position) {
  const Stmt *directive = list.items[position];
  if (starts_with_word(directive, "declare")) return;
  note_clauses(directive);
  if (starts_with_word(directive, "threadprivate")) return;
  if (starts_with_word(directive, "end") || starts_with_word(directive, "section")) return;
  begin_work(directive->scope, span_location(directive->span));
  bool opens_region = starts_with_word(directive, "parallel");
  int left = list.count - position;
  guard_all((StmtList){list.items + position, opens_region || left < 2 ? left : 2, 0});
  if (has_work()) add_lines(edit_of(directive), SLOT_BEFORE, format("%s\n%s", opening_lines(), closing_lines()));
}

static const char *past_word(const char *text, const char *word) {
  text += strspn(text, " ");
  return strncasecmp(text, word, strlen(word)) ? text : text + strlen(word);
}

// NULL if it is no WORKSHARE directive.
static const char *workshare_clauses(const Stmt *directive) {
  const char *rest = past_word(past_word(past_word(directive->span.statement->text, "end"), "parallel"), "");
  return past_word(rest, "workshare") == rest ? NULL : past_word(rest, "workshare");
}

bool is_workshare(const Stmt *statement) { return is_openmp(statement) && workshare_clauses(statement); }

// WORKSHARE allows no calls, and SINGLE gives the same result.
void leave_to_one_thread(const Stmt *workshare, const Stmt *end) {
  bool opens_region = starts_with_word(workshare, "parallel");
  remove_statement(workshare);
  remove_statement(end);
  if (opens_region)
    add_lines(edit_of(workshare), SLOT_AFTER, format("!$omp parallel %s", workshare_clauses(workshare)));
  add_lines(edit_of(workshare), SLOT_AFTER, "!$omp single");
  add_lines(edit_of(end), SLOT_AFTER, format("!$omp end single %s", workshare_clauses(end)));
  if (opens_region) add_lines(edit_of(end), SLOT_AFTER, "!$omp end parallel");
}

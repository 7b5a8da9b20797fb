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

static bool find_openmp(Stmt *statement, void *found) {
  *(bool *)found |= is_openmp(statement);
  return !*(bool *)found;
}

bool has_openmp(const Unit *unit) {
  bool found = false;
  walk_statements(unit->body, find_openmp, &found);
  return found;
}

static bool note_implied_copy(Term *term, void *directive) {
  if (term->kind == TERM_SYMBOL) note_private_object(term->symbol, directive, true);
  return true;
}

static bool implies_copies(const Stmt *directive) {
  const char *text = directive->span.statement->text;
  return strcasestr(text, "task") || (strcasestr(text, "default") && strcasestr(text, "private"));
}

// The statement after which a construct's last values are in place, or NULL if threads may get there before that.
static const Stmt *end_of_construct(StmtList list, int position) {
  bool has_sections = strcasestr(list.items[position]->span.statement->text, "sections");
  for (int i = position + 1; i < list.count; i++) {
    const Stmt *statement = list.items[i];
    const char *text = statement->span.statement->text;
    bool ends_something = is_openmp(statement) && starts_with_word(statement, "end");
    bool names_loop = strcasestr(text, "do") || strcasestr(text, "loop") || strcasestr(text, "simd");
    bool is_end = ends_something && (has_sections ? strcasestr(text, "sections") != NULL : names_loop);
    if (is_end) return strcasestr(text, "nowait") ? NULL : statement;
    if (!has_sections && i > position + 1) break;
  }
  bool governs_loop = position + 1 < list.count && list.items[position + 1]->kind == STMT_DO;
  return governs_loop && !strcasestr(list.items[position]->span.statement->text, "nowait") ? list.items[position + 1]
                                                                                           : NULL;
}

static void note_private(const Stmt *directive, const Stmt *end, Name clause, Span span) {
  Symbol *symbol = lookup(directive->scope, name_of(span_text(span)));
  if (symbol && is_one_of(clause, " private firstprivate lastprivate copyprivate copyin "))
    note_private_object(symbol, directive, !equal(clause, "private"));
  if (symbol && end && equal(clause, "lastprivate")) note_last_value(symbol, end);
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

static bool needs_first_value(const Stmt *directive, Name clause, Span span) {
  Symbol *symbol = lookup(directive->scope, name_of(span_text(span)));
  return host_has_bug(BUG_PRIVATE_COMPONENTS) && equal(clause, "private") && symbol &&
         symbol->kind == SYMBOL_VARIABLE && !has(symbol, ATTR(POINTER)) && !strcasestr(span.statement->text, "simd") &&
         copies_deeply(complete(symbol)->type, SPACE_HOST);
}

typedef struct {
  Name clause;
  Span whole; // the clause, with its list
  VEC(Span) names;
} ListClause;

// PRIVATE(a, b) becomes PRIVATE(a) FIRSTPRIVATE(b) if b needs that. Returns whether it did.
static bool split_private(const Stmt *directive, ListClause list) {
  StringList kept = {0}, moved = {0};
  FOR_EACH(name, list.names) {
    bool moves = needs_first_value(directive, list.clause, name);
    if (moves) note_private_object(lookup(directive->scope, name_of(span_text(name))), directive, true);
    PUSH(*(moves ? &moved : &kept), span_text(name));
  }
  if (!moved.count || strchr(span_text(list.whole), '/')) return false;
  splice(list.whole, "%sfirstprivate(%s)", kept.count ? format("private(%s) ", join(kept, ", ")) : "",
         join(moved, ", "));
  return true;
}

static void note_clauses(const Stmt *directive, const Stmt *end) {
  const SourceStatement *statement = directive->span.statement;
  const char *text = statement->text;
  ListClause list = {.clause = ""};
  bool is_changed = false;
  for (int at = 0, depth = 0; text[at]; at++) {
    depth += (text[at] == '(') - (text[at] == ')');
    list.whole.end = at + 1;
    if (text[at] == ')' && !depth) is_changed |= split_private(directive, list);
    Span word = {statement, at, at};
    while (is_name_character(text[word.end])) word.end++;
    if (word.end == at) continue;
    if (!depth) list = (ListClause){.clause = name_of(span_text(word)), .whole = word};
    if (depth == 1) note_private(directive, end, list.clause, word);
    if (depth == 1) PUSH(list.names, word);
    at = word.end - 1;
  }
  if (!is_changed) return;
  remove_statement(directive);
  add_lines(edit_of(directive), SLOT_AFTER, format("!$omp %s", rendered((Span){statement, 0, statement->length})));
}

static bool send_term_home(Term *term, void *sent) {
  if (term->kind != TERM_SYMBOL || !map_get(&privatized, term->symbol) || map_get(sent, term->symbol)) return true;
  map_put(sent, term->symbol, term);
  before("%s", sent_home(destination_of(term)));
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
  begin_work(directive->scope, span_location(directive->span));
  note_clauses(directive, end_of_construct(list, position));
  if (starts_with_word(directive, "threadprivate")) return;
  if (starts_with_word(directive, "end") || starts_with_word(directive, "section")) return;
  if (implies_copies(directive))
    walk_terms((StmtList){list.items + position, list.count - position, 0}, note_implied_copy, (void *)directive);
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

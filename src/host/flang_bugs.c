// Finds the host code that flang would miscompile. Each bug is avoided, or else refused.
#include "host/flang_bugs.h"
#include "base/host_compiler.h"
#include "host/internal.h"

enum { MOST_BYTES_IN_REGISTERS = 16 };

static Map loops_to_wrap;

// A lower limit, since it leaves out padding.
static int64_t least_bytes(Type type) {
  if (type.class != TYPE_DERIVED) return type.class == TYPE_COMPLEX ? 2 * type.kind : type.kind;
  int64_t bytes = 0;
  FOR_EACH(component, type.derived->components) {
    int64_t count = complete(component)->rank && has_constant_shape(component) ? declared_size(component) : 1;
    bytes += count * least_bytes(component->type);
  }
  return bytes;
}

static bool returns_small_structure(Symbol *function) {
  const Scope *interface = procedure_interface(function);
  if (!interface || !interface->result || !(procedure_attributes(function) & ATTR(BIND))) return false;
  Type type = complete(interface->result)->type;
  bool is_address = is_type_named(type, "c_ptr") || is_type_named(type, "c_funptr");
  return type.class == TYPE_DERIVED && !is_address && least_bytes(type) <= MOST_BYTES_IN_REGISTERS;
}

// flang agrees with itself, so only a function that may be written in C matters.
static void check_call(const Term *call, HostHazards *hazards) {
  if (!call->symbol || !returns_small_structure(call->symbol)) return;
  const Scope *interface = procedure_interface(call->symbol);
  bool is_fortran = !interface->is_interface || procedure_attributes(call->symbol) & ATTR(MODULE) ||
                    find_external(call->symbol->name);
  if (is_fortran || call->symbol->owner->is_library || is_device_code(procedure_attributes(call->symbol))) return;
  hazards->needs_attention = true;
  error_at(term_location(call),
           "flang %d would take the structure that the BIND(C) function '%s' returns from the wrong place; return it "
           "through an argument, or use a later flang",
           host_compiler.major, call->symbol->spelling);
}

static Symbol *misplaced_component(const Term *constructor) {
  FOR_EACH(component, constructor->type.derived->components) {
    if (!operand(constructor, component_index) || complete(component)->form != FORM_EXPLICIT) continue;
    for (int dimension = 0; dimension < component->rank; dimension++) {
      int64_t lower, upper;
      if (!constant_bounds(component, dimension, &lower, &upper) || lower != 1) return component;
    }
  }
  return NULL;
}

static bool check_term(Term *term, void *context) {
  HostHazards *hazards = context;
  if (term->kind == TERM_CALL && host_has_bug(BUG_STRUCTURE_RESULT)) check_call(term, hazards);
  if (term->kind != TERM_STRUCTURE || !host_has_bug(BUG_CONSTRUCTOR_BOUNDS) || hazards->misplaced_component)
    return true;
  Symbol *component = misplaced_component(term);
  if (!component || fold(term)) return true;
  hazards->misplaced_component = component->spelling;
  hazards->constructor = term_location(term);
  return true;
}

static bool has_outer_index(const Stmt *loop) {
  const Term *index = loop->kind == STMT_DO && loop->left ? loop->left->variable->term : NULL;
  if (!index || index->kind != TERM_SYMBOL || index->symbol->selector) return false;
  return unit_scope(index->symbol->owner) != unit_scope(loop->scope);
}

static bool find_openmp(Stmt *statement, void *found) {
  *(bool *)found |= is_openmp(statement);
  return true;
}

static bool contains_openmp(const Stmt *loop) {
  bool found = false;
  walk_statements(loop->body, find_openmp, &found);
  return found;
}

// The words of a directive up to its first parenthesis, with a blank on both sides of each.
static const char *leading_words(const Stmt *directive) {
  const char *text = name_of(directive->span.statement->text);
  return format(" %.*s ", (int)strcspn(text, "(!"), text);
}

static bool is_loop_directive(const Stmt *statement) {
  if (!is_openmp(statement)) return false;
  const char *words = leading_words(statement);
  return is_one_of("do", words) || is_one_of("paralleldo", words) || is_one_of("simd", words) ||
         is_one_of("taskloop", words) || is_one_of("loop", words);
}

// 1 at the start of an OpenMP region in which the index of every loop is private, and -1 at its end.
static int regions_opened(const Stmt *statement) {
  if (!is_openmp(statement) || is_loop_directive(statement)) return 0;
  const char *words = leading_words(statement);
  if (!strstr(words, "parallel") && !is_one_of("task", words)) return 0;
  return starts_with_word(statement, "end") ? -1 : 1;
}

static void check_task(const Stmt *statement, HostHazards *hazards) {
  if (!is_openmp(statement) || !starts_with(leading_words(statement), " task ") || !host_has_bug(BUG_TASK_DATA)) return;
  hazards->needs_attention = true;
  error_at(span_location(statement->span),
           "flang %d would give this OpenMP task wrong values for its variables; use a later flang",
           host_compiler.major);
}

typedef struct {
  bool in_inner_scope; // of BLOCK, ASSOCIATE or SELECT TYPE
  bool has_private_indices;
} Surroundings;

static void check_statements(StmtList list, Surroundings around, HostHazards *hazards) {
  int regions = 0;
  FOR_EACH(statement, list) {
    if (statement->kind == STMT_KERNEL_LOOP) continue;
    check_task(statement, hazards);
    regions += regions_opened(statement);
    const Stmt *previous = statement_index ? list.items[statement_index - 1] : NULL;
    bool is_directed = previous && is_loop_directive(previous) && !starts_with_word(previous, "end");
    Surroundings inside = around;
    inside.has_private_indices |= regions > 0 || is_directed;
    // The rewriter makes inner scopes of its own, so any loop may end up in one. But OpenMP's clauses cannot name what
    // ASSOCIATE has renamed.
    if (has_outer_index(statement) && !inside.has_private_indices && host_has_bug(BUG_DO_INDEX_IN_BLOCK)) {
      if (around.in_inner_scope || !contains_openmp(statement)) map_put(&loops_to_wrap, statement, statement);
      hazards->needs_attention |= around.in_inner_scope;
    }
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) walk_term(term, check_term, hazards);
    inside.in_inner_scope |=
        statement->kind == STMT_BLOCK || statement->kind == STMT_ASSOCIATE || statement->kind == STMT_SELECT_TYPE;
    check_statements(statement->body, inside, hazards);
    check_statements(statement->branches, inside, hazards);
  }
}

static void check_unit(Unit *unit, HostHazards *hazards) {
  Scope *scope = unit->scope;
  if (scope->is_device && !(scope->procedure && has(scope->procedure, ATTR(HOST)))) return;
  if (scope->procedure && host_has_bug(BUG_STRUCTURE_RESULT) && returns_small_structure(scope->procedure)) {
    hazards->needs_attention = true;
    warning_at(span_location(unit->name_span),
               "flang %d returns this structure in a way that callers in C do not expect", host_compiler.major);
  }
  check_statements(unit->body, (Surroundings){0}, hazards);
  FOR_EACH(contained, unit->units) check_unit(contained, hazards);
}

bool host_may_miscompile(void) {
  return host_has_bug(BUG_DO_INDEX_IN_BLOCK) || host_has_bug(BUG_CONSTRUCTOR_BOUNDS) ||
         host_has_bug(BUG_STRUCTURE_RESULT) || host_has_bug(BUG_TASK_DATA);
}

HostHazards host_find_hazards(File *file) {
  HostHazards hazards = {0};
  if (host_may_miscompile())
    FOR_EACH(unit, file->units) check_unit(unit, &hazards);
  return hazards;
}

// An associate name is not mistaken for a new variable.
void keep_outer_index(const Stmt *loop) {
  if (!map_get(&loops_to_wrap, loop)) return;
  const char *index = text_of(loop->left->variable->term);
  before("associate (%s => %s)", index, index);
  after("end associate");
}

// A statement that has a splice, even of nothing, is written on one line.
void join_continued_literals(const Source *source) {
  if (!source->options.fixed_form || !host_has_bug(BUG_ENDLESS_PADDING)) return;
  FOR_EACH(statement, source->statements) {
    bool may_hold_literal = strpbrk(statement->text, "'\"hH"); // the letter is Hollerith's
    if (statement->sentinel == SENTINEL_NONE && statement->last_line > statement->first_line && may_hold_literal)
      splice((Span){statement, statement->length, statement->length}, "%s", "");
  }
}

// Nests as text, for -Minfo and for --dump=nest, and the check that one is well formed.
#include "nest/internal.h"

#include <stdio.h>

static const char *const role_names[] = {
    [ROLE_SHARED] = "shared",     [ROLE_PRIVATE] = "private",        [ROLE_COPIED] = "firstprivate",
    [ROLE_LAST] = "lastprivate",  [ROLE_COPIED_OUT] = "lastprivate", [ROLE_MERGED] = "private copy",
    [ROLE_BUFFERED] = "buffered", [ROLE_REDUCTION] = "reduction",    [ROLE_ATOMIC] = "atomic reduction",
};

static const char *binding_text(Binding binding) {
  const char *operation = binding.reducer ? format("%s:", reducer_name(binding.reducer)) : "";
  return format("%s(%s%s)", role_names[binding.role], operation, term_text(binding.term));
}

static const char *names_of(TermList controls) {
  StringList names = {0};
  FOR_EACH(control, controls) PUSH(names, control->symbol->spelling);
  return join(names, ", ");
}

const char *index_names(const Nest *nest) {
  TermList controls = {0};
  FOR_EACH(level, nest->levels) PUSH(controls, level.control);
  return nest->shape ? "its elements" : names_of(controls);
}

// That a number is private goes without saying.
const char *describe_roles(const Nest *nest) {
  Text text = {0};
  if (nest->ordered.count)
    text_printf(&text, "; in order over %s, whose iterations share scratch space", names_of(nest->ordered));
  FOR_EACH(binding, nest->bindings) {
    bool is_temporary = (binding.role == ROLE_PRIVATE || binding.role == ROLE_COPIED) && !binding.term->rank;
    if (!is_temporary && binding.role != ROLE_SHARED) text_printf(&text, "; %s", binding_text(binding));
  }
  if (nest->snapshots.count) text_add(&text, "; its mask reads a copy");
  return text_string(&text);
}

static bool print_part(Stmt *statement, void *parts) {
  const Part *part = map_get(parts, statement);
  if (!part) return true;
  printf("  line %d: %s\n", span_location(statement->span).line,
         part->kind == PART_SPREAD ? "spread over lanes" : "first lane");
  FOR_EACH(reduction, part->reductions) printf("    %s\n", binding_text(reduction));
  return false;
}

static void print_dependences(const Nest *nest, int level) {
  const Survey *survey = survey_of(nest, level);
  VariableList variables = written_variables(effects_of(nest->levels.items[level].loop->body));
  FOR_EACH(variable, variables) {
    Dependence found = find_carried_dependence(survey, references_to(survey, variable));
    if (!found.from || !variable->term->rank) continue;
    printf("    dependence (%s%s%s) from %s to %s\n", found.directions & DIRECTION_LESS ? "<" : "",
           found.directions & DIRECTION_EQUAL ? "=" : "", found.directions & DIRECTION_GREATER ? ">" : "",
           term_text(found.from->access.term), term_text(found.to->access.term));
  }
}

void print_nest(const Nest *nest, const char *stage) {
  static const char *const promises[] = {"no promise", "concurrent", "independent"};
  Location loc = span_location(nest->statement->span);
  printf("nest %s:%d, %s: %s, %s\n", loc.file, loc.line, stage, nest->dialect->name, promises[nest->promise]);
  FOR_EACH(level, nest->levels) {
    printf("  threads %s\n", term_text(level.control));
    print_dependences(nest, level_index);
  }
  FOR_EACH(control, nest->ordered) printf("  in order %s\n", term_text(control));
  if (nest->shape) printf("  threads over the elements of %s\n", term_text(nest->shape));
  if (nest->replicas) printf("  threads for gangs 2 to %s\n", term_text(nest->replicas));
  FOR_EACH(binding, nest->bindings) printf("  %s%s\n", binding_text(binding), binding.is_given ? ", given" : "");
  if (nest->checks_overlap) printf("  unless its arrays overlap\n");
  walk_statements(nest->body, print_part, (void *)&nest->parts);
}

void verify_nest(const Nest *nest) {
  assert(!!nest->levels.count + !!nest->shape + !!nest->replicas <= 1);
  assert(nest->levels.count || (!nest->ordered.count && !nest->has_lanes));
  FOR_EACH(level, nest->levels) {
    const Stmt *outer = level_index ? nest->levels.items[level_index - 1].loop : level.loop;
    assert(level.control->kind == TERM_IMPLIED_DO);
    assert(outer == level.loop || nested_loop(outer) == level.loop || outer->body.items[0] == level.loop);
  }
  FOR_EACH(binding, nest->bindings) {
    assert(binding_of(nest, binding.term) == &nest->bindings.items[binding_index]);
    assert(binding.role != ROLE_LAST || (!binding.term->rank && is_number(binding.term->type)));
    assert(!has_own_copy(binding.role) || binding.role == ROLE_LAST || whole_symbol(binding.term));
  }
}

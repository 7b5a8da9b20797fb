// Data that a launch would need, but that the runtime cannot copy or test for overlap.
#include "offload/internal.h"

static bool leads_to_host(Symbol *component) {
  return has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)) && !device_can_reach(symbol_space(component));
}

const char *check_captures(const KernelLoop *launch) {
  Effects effects = launch->follows_pointers ? effects_of(launch->body) : (Effects){0};
  FOR_EACH(symbol, effects.outside)
    if (symbol_space(symbol) == SPACE_HOST && any_component(symbol->type, leads_to_host))
      return format("a procedure that it calls uses '%s', whose allocatable or pointer components are not copied; pass "
                    "those as arguments",
                    symbol->spelling);
  FOR_EACH(pushed, launch->pushes) {
    const Term *term = pushed.term;
    if (term->kind == TERM_SYMBOL && term_space(term) == SPACE_HOST && has_false_size(term->symbol))
      return format("'%s' is declared with a last bound of 1, which may not be its size; declare it with '*'",
                    term->symbol->spelling);
    if (term_space(term) == SPACE_HOST && any_component(term->type, leads_to_host) &&
        (launch->follows_pointers || term->rank))
      return format(
          "'%s' has allocatable or pointer components, which are not copied; name them outside the loop with ASSOCIATE",
          term_text(term));
  }
  return NULL;
}

// The launch tests for overlap, but cannot see what lies behind a component, even in managed memory.
static const char *find_hidden_data(const KernelLoop *launch) {
  Effects effects = launch->follows_pointers ? effects_of(launch->body) : (Effects){0};
  FOR_EACH(pushed, launch->pushes)
    if (launch->follows_pointers && is_designator(pushed.term)) PUSH(effects.outside, last_symbol(pushed.term));
  FOR_EACH(symbol, effects.outside)
    if (has_dynamic_component(symbol->type))
      return format("the allocatable or pointer components of '%s' may overlap other data; if they cannot, say so with "
                    "DO CONCURRENT",
                    symbol->spelling);
  return NULL;
}

const char *check_plain_launch(const KernelLoop *launch) {
  const char *problem = check_captures(launch);
  if (!problem) problem = find_hidden_data(launch);
  if (problem || offload_options.is_scratch_known(LAST(ir_module.kernels))) return problem;
  return "an iteration needs an automatic array or a temporary whose size cannot be told beforehand; give it a fixed "
         "size";
}

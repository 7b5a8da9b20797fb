// Procedure references: finding the procedure, generic resolution, and pairing actual arguments with dummies.
#include "sema/internal.h"

#include <limits.h>

typedef struct {
  Name keyword;
  Term *term;
} Actual;
typedef VEC(Actual) ActualList;

// One procedure that a reference might mean.
typedef struct {
  Symbol *procedure, *generic, *binding;
  Term *object;
} Candidate;
typedef VEC(Candidate) CandidateList;

static ActualList resolve_actuals(Scope *scope, const Expr *apply) {
  ActualList actuals = {0};
  FOR_EACH(item, apply->items) PUSH(actuals, (Actual){item->keyword, resolve(scope, item)});
  return actuals;
}

static int position_of(SymbolList dummies, Name name) {
  FOR_EACH(dummy, dummies)
    if (dummy && dummy->name == name) return dummy_index;
  return -1;
}

// Fills `paired` with an actual argument or NULL for each dummy. Returns what is wrong, or NULL.
static const char *pair_arguments(Candidate candidate, ActualList actuals, TermList *paired) {
  SymbolList dummies = procedure_interface(candidate.procedure)->dummies;
  const char *name = candidate.procedure->spelling;
  *paired = (TermList){NEW_ARRAY(Term *, dummies.count), dummies.count, dummies.count};
  int passed = -1;
  if (candidate.object && !has(candidate.binding, ATTR(NOPASS)) && dummies.count) {
    passed = candidate.binding->passed ? position_of(dummies, candidate.binding->passed) : 0;
    if (passed >= 0) paired->items[passed] = candidate.object;
  }
  int next = 0;
  FOR_EACH(actual, actuals) {
    if (next == passed) next++;
    int position = actual.keyword ? position_of(dummies, actual.keyword) : next++;
    if (position < 0) return format("'%s' has no argument named '%s'", name, actual.keyword);
    if (position >= dummies.count) return format("too many arguments for '%s', which takes %d", name, dummies.count);
    if (paired->items[position]) return format("argument '%s' of '%s' is given twice", actual.keyword, name);
    paired->items[position] = actual.term;
  }
  FOR_EACH(dummy, dummies)
    if (dummy && !paired->items[dummy_index] && !has(dummy, ATTR(OPTIONAL)))
      return format("argument '%s' of '%s' is missing", dummy->spelling, name);
  return NULL;
}

// How well data in one memory suits a dummy in another; less is better, and -1 is no match.
static int space_distance(Symbol *dummy, const Term *actual) {
  enum { HOST, MANAGED, DEVICE };
  static const int columns[] = {[SPACE_HOST] = HOST,     [SPACE_PINNED] = HOST,     [SPACE_MANAGED] = MANAGED,
                                [SPACE_DEVICE] = DEVICE, [SPACE_CONSTANT] = DEVICE, [SPACE_SHARED] = DEVICE};
  static const int distances[3][3] = {[HOST] = {0, 3, -1}, [MANAGED] = {-1, 0, -1}, [DEVICE] = {-1, 2, 0}};
  int distance = distances[columns[symbol_space(dummy)]][columns[term_space(actual)]];
  bool waived = ignores(dummy, 'd') || dummy->owner->is_library || has(dummy, ATTR(VALUE)) ||
                is_intrinsic(actual, "null") || (dummy->owner->is_device && !is_variable(actual));
  return distance < 0 && waived ? 3 : distance;
}

typedef struct {
  bool fits;
  int penalty; // of the procedure as a whole, which counts before any argument
  VEC(int) distances;
} Fit;

static Fit measure_fit(const Scope *scope, Candidate candidate, ActualList actuals, bool mind_spaces) {
  Fit fit = {0};
  TermList paired = {0};
  const Scope *interface = candidate.procedure ? procedure_interface(candidate.procedure) : NULL;
  if (!interface || pair_arguments(candidate, actuals, &paired)) return fit;
  Attributes attributes = procedure_attributes(candidate.procedure);
  bool runs_here =
      scope->is_device ? is_device_code(attributes) : !(attributes & ATTR(DEVICE)) || attributes & ATTR(HOST);
  fit.penalty = (runs_here ? 0 : 2) + (attributes & ATTR(ELEMENTAL) ? 1 : 0);
  FOR_EACH(actual, paired) {
    Symbol *dummy = interface->dummies.items[actual_index];
    if (!actual || !dummy || actual->type.class == TYPE_UNKNOWN) continue;
    if (dummy->kind == SYMBOL_PROCEDURE || !accepts_type(complete(dummy), actual->type)) return fit;
    bool any_rank = attributes & ATTR(ELEMENTAL) || dummy->form == FORM_ASSUMED_RANK || ignores(dummy, 'r');
    if (!any_rank && actual->type.class != TYPE_ANY && dummy->rank != actual->rank) return fit;
    const Symbol *whole = whole_symbol(actual);
    if (has(dummy, ATTR(ALLOCATABLE)) && whole && !has(whole, ATTR(ALLOCATABLE))) return fit;
    if (has(dummy, ATTR(POINTER)) && whole && has(whole, ATTR(ALLOCATABLE)) && !has(whole, ATTR(TARGET))) return fit;
    int distance = mind_spaces ? space_distance(dummy, actual) : 0;
    if (distance < 0) return fit;
    // IGNORE_TKR only lets in an argument that no other specific takes as it is.
    bool is_disguised = dummy->ignored && dummy->type.class < TYPE_DERIVED && !same_type(dummy->type, actual->type);
    PUSH(fit.distances, distance + (is_disguised ? 4 + 4 * (dummy->type.kind != actual->type.kind) : 0));
  }
  fit.fits = true;
  return fit;
}

// Arguments are compared from left to right, not summed.
static bool is_better(Fit a, Fit b) {
  if (!a.fits || !b.fits) return a.fits;
  if (a.penalty != b.penalty) return a.penalty < b.penalty;
  for (int i = 0; i < a.distances.count && i < b.distances.count; i++)
    if (a.distances.items[i] != b.distances.items[i]) return a.distances.items[i] < b.distances.items[i];
  return false;
}

static bool choose(const Scope *scope, CandidateList candidates, ActualList actuals, bool mind_spaces,
                   Candidate *best) {
  Fit best_fit = {0};
  FOR_EACH(candidate, candidates) {
    Fit fit = measure_fit(scope, candidate, actuals, mind_spaces && !scope->is_device);
    if (!is_better(fit, best_fit)) continue;
    best_fit = fit;
    *best = candidate;
  }
  return best_fit.fits;
}

static CandidateList generic_candidates(Scope *scope, Name name) {
  CandidateList candidates = {0};
  SymbolList generics = lookup_generics(scope, name);
  FOR_EACH(generic, generics) {
    FOR_EACH(specific, generic->specifics)
      PUSH(candidates, (Candidate){lookup_specific(generic->owner, specific->name), generic, NULL, NULL});
  }
  return candidates;
}

static void add_bound_candidates(CandidateList *candidates, Symbol *type, Name name, Term *object) {
  for (Symbol *ancestor = type; ancestor; ancestor = ancestor->parent) {
    FOR_EACH(generic, ancestor->bindings) {
      if (generic->name != name) continue;
      FOR_EACH(specific, generic->specifics) {
        Symbol *binding = find_binding(type, specific->name);
        if (binding && binding->target)
          PUSH(*candidates, (Candidate){bound_procedure(binding), generic, binding, object});
      }
    }
  }
}

static Term *build_call(Scope *scope, Expr *expr, Candidate candidate, ActualList actuals) {
  Term *call = new_term(TERM_CALL, scope, expr, (Type){0}, 0);
  call->symbol = candidate.procedure;
  call->generic = candidate.generic;
  call->binding = candidate.binding;
  call->object = candidate.object;
  const Scope *interface = procedure_interface(call->symbol);
  if (!interface) {
    call->no_interface = true;
    if (call->symbol->type_spec) call->type = complete(call->symbol)->type;
    FOR_EACH(actual, actuals) PUSH(call->operands, actual.term);
    return call;
  }
  Attributes attributes = procedure_attributes(call->symbol);
  const char *problem = pair_arguments(candidate, actuals, &call->operands);
  bool touches_device = is_kernel(attributes);
  FOR_EACH(actual, actuals) touches_device |= is_device_space(term_space(actual.term));
  if (problem && touches_device && !scope->is_device) error_at(span_location(expr->span), "%s", problem);
  if (problem) return unresolved(scope, expr, "%s", problem);
  if (interface->result) {
    call->type = complete(interface->result)->type;
    call->rank = interface->result->rank;
  }
  FOR_EACH(actual, call->operands) {
    if (actual && attributes & ATTR(ELEMENTAL) && actual->rank > call->rank) call->rank = actual->rank;
    // With an argument that we cannot type, the host compiler may well choose another specific.
    if (actual && candidate.generic && actual->type.class == TYPE_UNKNOWN) call->type = (Type){0};
  }
  return call;
}

static Term *checked(Term *call) {
  if (call->kind == TERM_CALL) check_arguments(call);
  return call;
}

static Term *resolve_generic(Scope *scope, Expr *expr, CandidateList candidates, ActualList actuals) {
  Candidate best = {0};
  return choose(scope, candidates, actuals, true, &best) ? checked(build_call(scope, expr, best, actuals)) : NULL;
}

// When only the memory of an argument is wrong, checking the nearest specific says which.
static Term *no_specific(Scope *scope, Expr *expr, CandidateList candidates, ActualList actuals, const char *name) {
  Candidate best = {0};
  if (choose(scope, candidates, actuals, false, &best)) return checked(build_call(scope, expr, best, actuals));
  StringList types = {0};
  bool on_device = false;
  FOR_EACH(actual, actuals) {
    PUSH(types, format(actual.term->rank ? "%s of rank %d" : "%s", type_name(actual.term->type), actual.term->rank));
    on_device |= is_device_space(term_space(actual.term));
  }
  const char *problem = format("no procedure of the generic '%s' takes (%s)", name, join(types, ", "));
  if (on_device && !scope->is_device) error_at(span_location(expr->span), "%s", problem);
  return unresolved(scope, expr, "%s", problem);
}

Term *resolve_defined_operation(Scope *scope, Expr *expr, Name generic, Term *left, Term *right) {
  ActualList actuals = {0};
  PUSH(actuals, (Actual){NULL, left});
  if (right) PUSH(actuals, (Actual){NULL, right});
  CandidateList candidates = generic_candidates(scope, generic);
  FOR_EACH(actual, actuals) {
    if (actual.term->type.class == TYPE_UNKNOWN) return NULL;
    if (actual.term->type.class == TYPE_DERIVED)
      add_bound_candidates(&candidates, actual.term->type.derived, generic, NULL);
  }
  Term *call = resolve_generic(scope, expr, candidates, actuals);
  if (call && call->binding) {
    int passed =
        call->binding->passed ? position_of(procedure_interface(call->symbol)->dummies, call->binding->passed) : 0;
    call->object = passed >= 0 ? operand(call, passed) : NULL;
  }
  return call;
}

Term *resolve_bound_call(Scope *scope, Expr *apply, Term *object, Symbol *binding) {
  ActualList actuals = resolve_actuals(scope, apply);
  if (binding->specifics.count) {
    CandidateList candidates = {0};
    add_bound_candidates(&candidates, object->type.derived, binding->name, object);
    Term *call = resolve_generic(scope, apply, candidates, actuals);
    return call ? call : no_specific(scope, apply, candidates, actuals, binding->spelling);
  }
  Symbol *procedure = bound_procedure(binding);
  if (!procedure) return unresolved(scope, apply, "the procedure of binding '%s' is not defined", binding->spelling);
  return checked(build_call(scope, apply, (Candidate){procedure, NULL, binding, object}, actuals));
}

// Consumes the values of a constructor. The parent component takes those of its own components, unless it is named.
static Term *build_structure(Scope *scope, Expr *apply, Symbol *type, ActualList actuals, int *next, int *used) {
  Term *term = new_term(TERM_STRUCTURE, scope, apply, (Type){.class = TYPE_DERIVED, .derived = type}, 0);
  FOR_EACH(component, type->components) {
    Term *value = NULL;
    FOR_EACH(actual, actuals)
      if (actual.keyword == component->name) value = actual.term;
    bool is_parent = type->parent && component_index == 0;
    if (!value && !is_parent && *next < actuals.count && !actuals.items[*next].keyword)
      value = actuals.items[(*next)++].term;
    if (value) ++*used;
    if (!value && is_parent) value = build_structure(scope, apply, type->parent, actuals, next, used);
    complete(component);
    bool fits =
        value ? value->type.class == TYPE_ANY || can_assign(component->type, value->type)
              : component->initial || has(component, ATTR(ALLOCATABLE)) || has_default_initialization(component->type);
    if (!fits && scope->is_device)
      error_at(span_location(apply->span), "component '%s' needs a value of %s", component->spelling,
               type_name(component->type));
    PUSH(term->operands, value);
  }
  return term;
}

Term *resolve_structure(Scope *scope, Expr *apply, Symbol *type) {
  ActualList actuals = resolve_actuals(scope, apply);
  int next = 0;
  int used = 0;
  Term *term = build_structure(scope, apply, type, actuals, &next, &used);
  if (used == actuals.count) return term;
  return unresolved(scope, apply, "these values do not match the components of type '%s'", type->spelling);
}

// A statement function becomes a scope of dummies, in which its expression is resolved. Returns false from within it.
static bool open_statement_function(Symbol *function) {
  if (function->scope) return function->statement->right->term != NULL;
  Scope *scope = new_scope(SCOPE_CONSTRUCT, function->owner, NULL);
  function->scope = scope;
  FOR_EACH(item, function->statement->left->items) {
    Symbol *outer = lookup_specific(function->owner, item->text);
    Symbol *dummy = add_symbol(scope, SYMBOL_VARIABLE, item->text, item->span);
    dummy->attributes = ATTR(VALUE);
    if (outer) dummy->type = complete(outer)->type;
    dummy->is_complete = outer != NULL;
    PUSH(scope->dummies, dummy);
  }
  scope->result = complete(function);
  resolve(scope, function->statement->right);
  return true;
}

static Term *resolve_named_procedure(Scope *scope, Expr *apply, Symbol *symbol, bool as_subroutine) {
  Name name = apply->left->text;
  if (symbol && symbol->kind == SYMBOL_TYPE)
    return mistaken(scope, apply, "'%s' is a type, not a subroutine", symbol->spelling);
  if (symbol && symbol->statement && !open_statement_function(symbol)) {
    error_at(span_location(apply->span), "statement function '%s' cannot call itself", symbol->spelling);
    return new_term(TERM_UNKNOWN, scope, apply, (Type){0}, 0);
  }
  if (!symbol) symbol = NEW(Symbol, .name = name, .spelling = span_text(apply->left->span), .owner = scope);
  // A procedure that this file defines is known to us even where the caller has no interface for it.
  bool is_external = !procedure_interface(symbol) && !symbol->is_dummy && !has(symbol, ATTR(POINTER));
  Symbol *external = is_external && !may_hide_names(scope) ? find_external(name) : NULL;
  if (is_external && !external && !scope->is_device) external = implied_routine(scope, symbol, apply, as_subroutine);
  Term *call =
      build_call(scope, apply, (Candidate){.procedure = external ? external : symbol}, resolve_actuals(scope, apply));
  if (external && external->scope != unit_scope(scope)) call->no_interface = true;
  return checked(call);
}

static Term *resolve_member_call(Scope *scope, Expr *apply) {
  Expr *member = apply->left;
  Term *object = resolve(scope, member->left);
  if (object->type.class == TYPE_DERIVED) {
    Symbol *binding = find_binding(object->type.derived, member->text);
    const Term *pointer = binding ? NULL : select_component(object, member, member->text);
    if (binding || pointer) return resolve_bound_call(scope, apply, object, binding ? binding : pointer->symbol);
  }
  return unresolved(scope, apply, "'%s' has no component or procedure '%s'", term_text(object), member->text);
}

// A library's procedure means the intrinsic of its name in device code. A test such as IEEE_IS_NAN does so everywhere,
// so that a loop which makes it can be offloaded.
static bool stands_for_intrinsic(const Scope *scope, const Symbol *symbol, const Intrinsic *intrinsic) {
  return intrinsic && symbol->owner->is_library && (scope->is_device || starts_with(intrinsic->name, "ieee_is_"));
}

static const Intrinsic *intrinsic_named(const Scope *scope, Name name, const Symbol *symbol) {
  const Intrinsic *intrinsic = find_intrinsic(name);
  if (!intrinsic || (intrinsic->flags & DEVICE_ONLY && !scope->is_device && !scope->may_be_offloaded)) return NULL;
  if (!symbol || symbol->kind == SYMBOL_GENERIC) return intrinsic;
  if (stands_for_intrinsic(scope, symbol, intrinsic)) return intrinsic;
  return symbol->kind == SYMBOL_VARIABLE && !symbol->is_dummy ? intrinsic : NULL;
}

// Other intrinsics of device code, such as `clock` and `ballot`, may well name an external procedure.
static bool is_surely_cuda(Name name) {
  return find_intrinsic(name) && (starts_with(name, "syncthreads") || starts_with(name, "threadfence") ||
                                  starts_with(name, "atomic") || starts_with(name, "__"));
}

static Symbol *library_name(const char *module, Name name) {
  Scope *scope = find_module(name_of(module), true, (Location){0});
  return scope && is_public(scope, name) ? lookup(scope, name) : NULL;
}

// It may yet be the user's own external, so the link has the last word.
static void warn_of_missing_routine(Scope *scope, const Expr *name) {
  if (library_name("cudafor", name->text))
    warning_at(span_location(name->span), "'%s' is taken for an external procedure: it needs USE cudafor",
               span_text(name->span));
  else if (lookup(scope, name_of("cudasuccess")))
    warning_at(span_location(name->span), "'%s' is taken for an external procedure: cufc's cudafor has no such routine",
               span_text(name->span));
}

Term *resolve_call(Scope *scope, Expr *apply, bool as_subroutine) {
  if (apply->left->kind == EXPR_MEMBER) return resolve_member_call(scope, apply);
  if (apply->left->kind != EXPR_NAME) return unresolved(scope, apply, "this is not a procedure");
  Name name = apply->left->text;
  Symbol *symbol = lookup(scope, name);
  // Device code has the routines of cudadevice with no USE.
  bool is_unused = !symbol && scope->is_device && !find_intrinsic(name) && !find_external(name);
  if (is_unused) symbol = library_name("cudadevice", name);
  Symbol *type = as_subroutine || (symbol && symbol->kind != SYMBOL_GENERIC && symbol->kind != SYMBOL_TYPE)
                     ? NULL
                     : lookup_type(scope, name);
  // A renamed intrinsic is known by the name that its module gave it.
  const Intrinsic *intrinsic =
      intrinsic_named(scope, symbol && has(symbol, ATTR(INTRINSIC)) ? symbol->name : name, symbol);
  if (symbol && symbol->kind == SYMBOL_GENERIC && !stands_for_intrinsic(scope, symbol, intrinsic)) {
    CandidateList candidates = generic_candidates(is_unused ? symbol->owner : scope, name);
    ActualList actuals = resolve_actuals(scope, apply);
    Term *call = resolve_generic(scope, apply, candidates, actuals);
    if (call) return call;
    if (!type && !intrinsic) return no_specific(scope, apply, candidates, actuals, symbol->spelling);
  }
  if (type) return resolve_structure(scope, apply, type);
  bool is_data = symbol && symbol->kind == SYMBOL_VARIABLE && has(symbol, CUDA_DATA_ATTRIBUTES) && symbol->type_spec;
  if (is_data ||
      (symbol && symbol->kind == SYMBOL_PROCEDURE && !as_subroutine && is_kernel(procedure_attributes(symbol)))) {
    const char *problem = !is_data        ? "is a kernel, so it is launched with CALL"
                          : as_subroutine ? "is a variable, not a subroutine"
                                          : "is not an array";
    error_at(span_location(apply->span), "'%s' %s", symbol->spelling, problem);
    return new_term(TERM_UNKNOWN, scope, apply, (Type){0}, 0);
  }
  if (intrinsic && (intrinsic->result == NULL) == as_subroutine) return resolve_intrinsic(scope, apply, intrinsic);
  if (intrinsic && !symbol && scope->is_device && !find_external(name))
    return unresolved(scope, apply,
                      as_subroutine ? "'%s' is a function, so it needs no CALL: assign its result"
                                    : "'%s' is a subroutine, so it needs CALL",
                      span_text(apply->left->span));
  if (!symbol && !scope->is_device && is_surely_cuda(name) && !find_external(name) && knows_all_names(scope))
    error_at(span_location(apply->span), "'%s' exists only in device code, and this is host code",
             span_text(apply->left->span));
  if (!symbol && !as_subroutine && !scope->is_device && !scope->is_loaded && starts_with(name, "cuda") &&
      !find_external(name) && knows_all_names(scope))
    warn_of_missing_routine(scope, apply->left);
  return resolve_named_procedure(scope, apply, symbol, as_subroutine);
}

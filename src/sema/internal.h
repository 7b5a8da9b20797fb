// What the files of sema share.
#ifndef CUFC_SEMA_INTERNAL_H
#define CUFC_SEMA_INTERNAL_H

#include "sema/sema.h"

extern SemaOptions sema_options;

// scope.c
Scope *new_scope(ScopeKind kind, Scope *parent, Unit *unit);
Symbol *add_symbol(Scope *scope, SymbolKind kind, Name name, Span span);
void add_name(Scope *scope, Name name, Symbol *symbol);
Symbol *lookup_builtin(Name name);
bool may_hide_names(const Scope *scope);
bool knows_all_names(const Scope *scope);
void define_module(Name name, Scope *scope);
Scope *find_module(Name name, bool intrinsic, Location use);
void define_external(Symbol *procedure);

// declaration.c
Scope *declare_unit(Unit *unit, Scope *parent);
void declare_specifications(Scope *scope, StmtList body);
Symbol *declare_procedure(Scope *scope, Unit *unit);

// symbol.c
Type resolve_type(Scope *scope, const TypeSpec *spec);
bool implicit_type(Scope *scope, Name name, Type *type);
Symbol *find_component(Symbol *type, Name name);

// expression.c
Term *new_term(TermKind kind, Scope *scope, Expr *expr, Type type, int rank);
// Reports the problem if this is device code, and returns a TERM_UNKNOWN either way.
Term *unresolved(Scope *scope, Expr *expr, const char *pattern, ...) PRINTF_LIKE(3);
// Likewise, for what is surely wrong if the types of its parts are known. See Term.mistake.
Term *mistaken(Scope *scope, Expr *expr, const char *pattern, ...) PRINTF_LIKE(3);
Term *select_component(Term *object, Expr *expr, Name name);
Term *resolve_loop_control(Scope *scope, Expr *control, bool own_variable);
bool conforms(Term *a, Term *b);
bool can_assign(Type to, Type from);

// call.c
Term *resolve_call(Scope *scope, Expr *apply, bool as_subroutine);
Term *resolve_bound_call(Scope *scope, Expr *apply, Term *object, Symbol *binding);
Term *resolve_defined_operation(Scope *scope, Expr *expr, Name generic, Term *left, Term *right);
Term *resolve_structure(Scope *scope, Expr *apply, Symbol *type);

// argument_check.c
void check_arguments(Term *call);
void check_launch(Stmt *call);

// intrinsic.c, intrinsic_table.c
const Intrinsic *find_intrinsic(Name name);
Term *resolve_intrinsic(Scope *scope, Expr *apply, const Intrinsic *intrinsic);
StringList split_names(const char *text);

// constant.c, constant_intrinsic.c
Value *scalar_value(Type type, Scalar scalar);
Scalar convert_scalar(Scalar scalar, Type from, Type to);
const Value *fold_intrinsic(Term *call);
int64_t static_extent(Term *term, int dimension); // -1 unless constant
typedef bool ScalarFolder(const Term *term, const Scalar *arguments, Scalar *result);
const Value *fold_elementwise(Term *term, ScalarFolder *folder);

// constant_overflow.c
// Each returns what to record in the result, given the arguments as they were.
const Overflow *overflow_of_elemental(const Term *term, const Scalar *arguments);
const Overflow *overflow_of_reduction(const Term *call, const Value *array);
const Overflow *overflow_of_conversion(Scalar scalar, Type from, Type to);
// gfortran's module files have the true value of a constant that has overflowed.
const Value *with_overflows_noted(const Term *initial, const Value *value, Type declared);

// constant_real.c
double nearest_float(double value);
// Each rounds as the host compiler does. They return false for what they cannot evaluate.
bool fold_real_operation(const Term *term, const Scalar *arguments, Scalar *result);
bool fold_real_intrinsic(const Term *call, const Scalar *arguments, Scalar *result);
const Value *fold_real_reduction(const Term *call, const Value *array);
const Value *fold_dot_product(const Term *call);

// openacc.c
void resolve_clauses(Scope *scope, const Stmt *directive);
void declare_on_device(Scope *scope, const Stmt *directive);
Term *resolve_device_view(Scope *scope, Expr *member); // NULL unless USE_DEVICE names it
Scope *open_openacc(Scope *scope, Stmt *directive);

// routine.c
Symbol *implied_routine(Scope *scope, Symbol *named, const Expr *apply, bool is_subroutine); // may be NULL

// statement.c
void resolve_body(Scope *scope);

// host_check.c
void check_host_statement(const Stmt *statement);
void report_mistakes(Term *term);

// declaration_check.c
void check_declarations(Scope *scope);

#endif

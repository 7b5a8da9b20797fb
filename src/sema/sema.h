// In: a syntax tree. Out: the same tree with scopes, symbols and a typed Term on every expression.
//
// Device code is judged in full. Host code is only understood as far as it goes: what cannot be resolved there gets
// TYPE_UNKNOWN and no message, and is left to the host compiler. Declarations and used modules are resolved lazily.
#ifndef CUFC_SEMA_H
#define CUFC_SEMA_H

#include "abi/abi.h"
#include "base/code_rules.h"
#include "syntax/syntax.h"

typedef struct Scope Scope;
typedef struct Symbol Symbol;
typedef struct Term Term;
typedef struct Value Value;
typedef VEC(Symbol *) SymbolList;
typedef VEC(Term *) TermList;

typedef enum {
  TYPE_UNKNOWN,
  TYPE_INTEGER, // the numeric classes are in order of promotion
  TYPE_REAL,
  TYPE_COMPLEX,
  TYPE_LOGICAL,
  TYPE_CHARACTER,
  TYPE_DERIVED,
  TYPE_BOZ,
  TYPE_ANY, // type(*), class(*), or NULL() with no mold
} TypeClass;

typedef struct {
  TypeClass class : 8;
  bool polymorphic;
  int kind;
  int64_t length; // of a character; -1 unless constant
  Symbol *derived;
} Type;

typedef enum {
  SPACE_HOST,
  SPACE_PINNED,
  SPACE_MANAGED,
  SPACE_DEVICE,
  SPACE_CONSTANT,
  SPACE_SHARED,
} Space;

typedef enum {
  FORM_SCALAR,
  FORM_EXPLICIT,
  FORM_ASSUMED_SIZE,
  FORM_ASSUMED_SHAPE,
  FORM_DEFERRED,
  FORM_ASSUMED_RANK
} Form;

typedef enum {
  SYMBOL_VARIABLE, // also a name that has only been given a type, and may yet be called
  SYMBOL_CONSTANT,
  SYMBOL_PROCEDURE,
  SYMBOL_GENERIC,
  SYMBOL_TYPE,
  SYMBOL_COMPONENT,
  SYMBOL_BINDING,
  SYMBOL_BUILTIN, // threadIdx and its kin
} SymbolKind;

typedef struct {
  Term *lower, *upper; // NULL: not written, `:` or `*`
} Bounds;

struct Symbol {
  SymbolKind kind;
  Name name;
  const char *spelling; // as first written
  Location loc;
  Scope *owner;
  Attributes attributes;
  bool is_dummy, is_result;
  bool is_implicit; // first seen in an executable statement
  bool is_complete;
  bool points_at_parts;                          // somewhere in this file, at a component of each element of an array
  bool is_in_data_clause, has_section_in_clause; // of OpenACC, so it may be present; and in pieces
  bool is_declared_on_device, is_always_present; // by !$acc declare; and not just while its procedure runs
  bool is_offloaded;                             // an offloaded loop may leave it on the device
  Name storage;                                  // "common", "equivalence" or "namelist", if it is listed in one

  Name common_block; // NULL for blank COMMON

  // As declared.
  TypeSpec *type_spec;
  Shape *shape;
  Expr *length_spec, *initial;
  StmtList data_statements;
  const char *ignored; // IGNORE_TKR letters

  // After complete().
  Type type;
  int rank;
  Form form;
  Bounds *bounds;
  Term *length; // of a character, unless assumed or deferred

  Term *selector;       // of an associate name
  Term *viewed;         // by USE_DEVICE, for which this stands
  Symbol *cray_pointer; // of a Cray pointee
  Symbol *previous;     // of an enumerator
  const Value *value;   // of a loop index while an implied DO is folded

  Unit *unit;                      // of a procedure: its definition or interface body
  Symbol *definition;              // of a separate module procedure, if this file has it
  Stmt *statement;                 // that defines a type or a statement function
  Scope *scope;                    // of a procedure; see procedure_interface
  EntityList specifics;            // of a generic or generic binding
  SymbolList components, bindings; // of a type. An extension's first component is its parent
  Symbol *parent;                  // of a type
  Symbol *container;               // the type of a component or binding
  Name target, passed;             // of a binding: its procedure, and the PASS dummy if named
  bool is_final, is_sequence;      // of a type
};

typedef enum { SCOPE_MODULE, SCOPE_PROGRAM, SCOPE_PROCEDURE, SCOPE_BLOCK, SCOPE_CONSTRUCT } ScopeKind;

typedef struct {
  Stmt *statement;
  Scope *module; // NULL if it could not be found
} Use;

struct Scope {
  ScopeKind kind;
  Scope *parent;
  Unit *unit;  // NULL for a block or construct
  Stmt *block; // that opens a SCOPE_BLOCK
  Symbol *procedure;
  int default_integer, default_real; // 0: those of this compilation
  const CodeRules *rules;            // see rules_of
  Map names;                         // to SymbolList *, since a type and a generic may share a name
  SymbolList symbols;
  SymbolList namelisted; // by its NAMELIST statements, wherever they are declared
  VEC(Use) uses;
  Map access, exports;
  TypeSpec *implicit[26];
  bool implicit_none, default_private, saves_all, has_entry;
  bool has_unread;       // a statement that did not parse, and may have declared anything
  bool is_interface;     // an interface body
  bool is_device;        // device code: a kernel, a device procedure or a kernel loop
  bool may_be_offloaded; // host code that may become device code
  bool has_jumps;        // to labels
  bool is_resolved;      // its executable part
  bool is_loaded;        // it comes from a module file
  bool is_foreign, is_library;
  SymbolList dummies; // NULL for an alternate return
  Symbol *result;
};

// Integer arithmetic on constants that left the range of its kind. cufc wraps round at each step, as flang does,
// whereas gfortran goes on with the true value, and wraps only what it puts into the program.
typedef struct {
  const Term *term; // where it first happened
  bool is_wrapped;  // the two agree as long as the value keeps its kind
  bool is_known;    // the true value fits in 128 bits
  uint64_t exact[2];
} Overflow;

typedef struct {
  int64_t integer; // also a logical or BOZ
  double re, im;
  const char *text;
  const Value **components; // NULL for one that is disassociated or unallocated
  const Overflow *overflow; // that it stems from, or NULL
} Scalar;

// A constant, with its elements in array element order.
struct Value {
  Type type;
  int rank;
  int64_t extent[CUFC_MAX_RANK];
  VEC(Scalar) elements;
};

enum {
  ELEMENTAL = 1 << 0,
  INQUIRY = 1 << 1, // needs no value of its first argument
  TRANSFORMS = 1 << 2,
  REDUCES = 1 << 3,
  LOCATES = 1 << 4,
  PRELUDE = 1 << 5, // lowered to the prelude's function of that name and type
  DEVICE_ONLY = 1 << 6,
  HOST_ONLY = 1 << 7,
  TAKES_THREAD = 1 << 8,
  SYNCHRONIZES = 1 << 9,
  ATOMIC = 1 << 10,
  ORDERS = 1 << 11, // a memory fence
};

// `dummies` lists name:letters, with `?` after the name of an optional one and "..." for any number more. The letters
// allow integer, real, complex, logical, cHaracter, Boz, or Any; `=` is the type of the first dummy; n is an integer
// taken as an int, p a predicate (integer or logical), s and d single and double precision, k a KIND. w is written
// to, and & is passed by address. `result` is NULL for a subroutine, "=" for the type of the first dummy, "=2" for the
// second's, "part" for a complex argument's real type, "common" for the type of an operation on the first two,
// "declared" for what the module that exports the name says, or a type, whose kind a KIND argument overrides.
typedef struct {
  const char *name, *dummies, *result;
  int flags;
} Intrinsic;

typedef struct {
  Name name;
  const char *letters;
  bool optional;
} IntrinsicDummy;

typedef enum {
  TERM_UNKNOWN,    // operands: whatever is inside it; intrinsic, if it names one
  TERM_LITERAL,    //
  TERM_SYMBOL,     // a variable, named constant, builtin or procedure
  TERM_COMPONENT,  // operands[0] % symbol
  TERM_PART,       // operands[0] % name, for "re" and "im"
  TERM_SUBSCRIPT,  // operands[0](operands[1], ...)
  TERM_SUBSTRING,  // operands[0](operands[1]), a range
  TERM_RANGE,      // three operands, each may be NULL
  TERM_UNARY,      // name operands[0]
  TERM_BINARY,     // operands[0] name operands[1]
  TERM_PAREN,      //
  TERM_ARRAY,      // [operands]
  TERM_IMPLIED_DO, // (operands[3], ..., symbol = operands[0], operands[1], operands[2] or NULL)
  TERM_STRUCTURE,  // an operand for each of the type's components; NULL for one left to its default
  TERM_CALL,       // symbol(operands): in the order of the dummies if the interface is known, NULL for an absent one
  TERM_INTRINSIC,  // likewise
} TermKind;

struct Term {
  TermKind kind : 8;
  bool is_folded;
  bool no_interface; // of a call: the caller sees none, even if `symbol` is a procedure that this file defines
  int rank;
  Type type;
  Expr *source;
  Scope *scope;
  TermList operands;
  Symbol *symbol;
  Name name;
  const Intrinsic *intrinsic;
  Type operand_type; // of an intrinsic or a comparison: what its like-typed operands are converted to
  const Value *value;
  const char *mistake; // of a TERM_UNKNOWN in host code, if no compiler could accept it

  // Of a call.
  Symbol *generic; // the generic or generic binding that it went through
  Symbol *binding;
  Term *object; // before the % of a binding
};

typedef struct {
  Unit *unit;
  bool is_foreign, is_library;
  int default_integer, default_real;
  const CodeRules *rules;
} ModuleText;

typedef struct {
  int default_integer, default_real;
  bool managed_allocatables, offloads_concurrent;
  CodeRules rules;
  ModuleText (*load_module)(Name name, bool intrinsic, Location use);
} SemaOptions;

void sema_analyze(File *file, const SemaOptions *options);

// Types.
static inline Type type_of(TypeClass class, int kind) { return (Type){.class = class, .kind = kind, .length = -1}; }
static inline bool is_numeric(Type type) { return type.class >= TYPE_INTEGER && type.class <= TYPE_COMPLEX; }
static inline bool is_half(Type type) { return type.class == TYPE_REAL && type.kind == 2; }
Type default_type(const Scope *scope, TypeClass class);
Type common_type(Type a, Type b);
bool same_type(Type a, Type b); // of one type and kind; lengths may differ
bool extends_type(const Symbol *child, const Symbol *ancestor);
bool is_type_named(Type type, const char *name); // one of our own or the language's, such as "dim3"
const char *type_name(Type type);
// Whether the type has, at any depth, a component for which `test` holds. Pointer components are not looked into.
bool any_component(Type type, bool (*test)(Symbol *component));
bool has_allocatable_component(Type type);
bool has_default_initialization(Type type);
bool is_finalizable(Type type);
bool has_procedures(Type type); // bound or final
bool accepts_type(Symbol *dummy, Type actual);

// Symbols and scopes.
Symbol *complete(Symbol *symbol);
Symbol *lookup(Scope *scope, Name name);
Symbol *lookup_type(Scope *scope, Name name);
SymbolList lookup_generics(Scope *scope, Name name);
Symbol *lookup_specific(Scope *scope, Name name);
Symbol *own_symbol(const Scope *scope, Name name); // not a type or generic
Symbol *find_external(Name name);                  // a procedure that this file defines outside any module
Scope *unit_scope(Scope *scope);                   // the nearest that is not a block or construct
const CodeRules *rules_of(const Scope *scope);     // those of its own file; with NULL, of this one
bool is_public(const Scope *module, Name name);
bool has_device_content(const Scope *scope); // that the host compiler's module file cannot record
bool is_saved(const Symbol *variable);
bool is_static(Symbol *variable);          // on the host: saved, or made so by -Msave
bool is_parameterized(const Symbol *type); // which may be NULL
Space symbol_space(Symbol *symbol);
bool is_only_for_host(const Symbol *symbol);   // so that it stays there under -gpu=managed
Scope *procedure_interface(Symbol *procedure); // NULL if it is implicit
Attributes procedure_attributes(Symbol *procedure);
static inline bool is_kernel(Attributes attributes) { return attributes & (ATTR(GLOBAL) | ATTR(GRID_GLOBAL)); }
static inline bool is_device_code(Attributes attributes) { return is_kernel(attributes) || attributes & ATTR(DEVICE); }
static inline bool has(const Symbol *symbol, Attributes any) { return symbol->attributes & any; }
static inline bool is_intent_out(const Symbol *dummy) {
  return has(dummy, ATTR(INTENT_OUT)) && !has(dummy, ATTR(INTENT_IN));
}
static inline bool ignores(const Symbol *dummy, char letter) {
  return dummy->ignored && strchr(dummy->ignored, letter);
}
// The symbol whose body runs when `procedure` is called, with that body resolved; NULL if we do not have it.
Symbol *procedure_definition(Symbol *procedure);
bool has_body(const Symbol *definition);              // a summary may hold only its declarations
const char *outline_reason(const Symbol *definition); // why a summary holds only an outline of its body; else NULL
Symbol *find_binding(Symbol *type, Name name);
Symbol *bound_procedure(Symbol *binding);
Term *initial_term(Symbol *symbol);
const char *qualified_name(const Scope *scope); // "module.procedure", unique in a program

// Terms.
Term *resolve(Scope *scope, Expr *expr);
static inline Location term_location(const Term *term) { return span_location(term->source->span); }
static inline const char *term_text(const Term *term) { return span_text(term->source->span); }
static inline Term *operand(const Term *term, int index) {
  return index < term->operands.count ? term->operands.items[index] : NULL;
}
static inline bool is_subobject(const Term *term) {
  return term->kind >= TERM_COMPONENT && term->kind <= TERM_SUBSTRING;
}
bool is_designator(const Term *term);
bool returns_pointer(const Term *term);
bool is_variable(const Term *term);    // a designator, not of a named constant
Symbol *root_symbol(const Term *term); // NULL unless it is a designator
Term *root_term(Term *designator);
Symbol *whole_symbol(const Term *term); // the variable or component that it names with no subscript after; else NULL
Symbol *last_symbol(const Term *term);  // the same, subscripts or not
Space term_space(const Term *term);
bool may_be_managed(const Term *term); // a host dummy under -gpu=managed, which only the launch can check
static inline bool is_device_space(Space space) { return space >= SPACE_DEVICE; }
static inline bool device_can_reach(Space space) { return space >= SPACE_MANAGED; }
bool is_simply_contiguous(const Term *term);
bool is_part_of_elements(const Term *term); // `d%x` of an array `d`, or a name for that
bool has_vector_subscript(const Term *term);
bool is_intrinsic(const Term *term, const char *name);
bool is_double_specific(const Term *call); // such as DSQRT, whose argument nvfortran converts
Term *intrinsic_argument(const Term *call, const char *dummy);
IntrinsicDummy intrinsic_dummy(const Intrinsic *intrinsic, int index); // name is NULL past the last

// Each calls `visit` on the way down, and does not go below a term or statement for which it returns false.
void walk_term(Term *term, bool (*visit)(Term *term, void *context), void *context);
void walk_statements(StmtList list, bool (*visit)(Stmt *statement, void *context), void *context);
void walk_terms(StmtList list, bool (*visit)(Term *term, void *context), void *context); // at any depth
// The terms of one statement, not of the statements in its body.
TermList statement_terms(const Stmt *statement);
void print_tree(const File *file); // for --dump=tree
// Stops the compiler unless each statement has a scope, and each term the operands that its kind needs.
void verify_tree(const File *file);
bool is_compute_region(const Stmt *statement); // of OpenACC
bool is_openacc_routine(const Unit *unit);
typedef struct {
  const Stmt *statement; // NULL if there is none
  Scope *scope;
} RoutineDirective;
RoutineDirective find_routine_directive(Scope *caller, const Symbol *procedure);
bool is_executable(const Stmt *statement);
const char *format_of(const Stmt *statement);                 // of a FORMAT statement, from its parenthesis
const char *labelled_format(const Unit *unit, int64_t label); // likewise; NULL if there is none

// Constants.
const Value *fold(Term *term); // NULL if it is no constant, or one that we cannot evaluate
bool fold_integer(Term *term, int64_t *result);
bool constant_bounds(Symbol *array, int dimension, int64_t *lower, int64_t *upper);
bool has_constant_shape(Symbol *symbol);
int64_t declared_size(Symbol *symbol); // of one with a constant shape
int64_t static_size(Term *term);       // the number of elements; -1 unless constant

#endif

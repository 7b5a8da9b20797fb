// In: statements. Out: a tree of program units, constructs and expressions, with no names resolved.
//
// Parsing prints nothing, since most host code is only passed on to the host compiler, which judges it. A statement
// that does not parse becomes STMT_INVALID with its message, for sema to report if it matters. A fault in the nesting
// of units or constructs is kept in File.problem.
#ifndef CUFC_SYNTAX_H
#define CUFC_SYNTAX_H

#include "source/source.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Unit Unit;
typedef VEC(Expr *) ExprList;
typedef VEC(Stmt *) StmtList;
typedef VEC(Unit *) UnitList;

// The characters [begin, end) of a statement's text. Host code is rewritten by editing these.
typedef struct {
  const SourceStatement *statement;
  int begin, end;
} Span;

Location span_location(Span span);
const char *span_text(Span span);
Name span_key(Span span); // the same for texts that differ only in blanks and letter case

typedef enum { BASE_INTEGER, BASE_REAL, BASE_COMPLEX, BASE_LOGICAL, BASE_CHARACTER, BASE_DERIVED, BASE_PROCEDURE } Base;

typedef struct {
  Span span;
  Base base;
  Expr *kind;            // real(8), real(kind=dp). `real*8`, `complex*16` (kind 8) and `byte` get an EXPR_INTEGER
  bool double_precision; // also DOUBLE COMPLEX
  Expr *length;          // of a character: an expression, EXPR_STAR, an empty EXPR_RANGE for `:`, or NULL
  Name name;             // of a derived type, or a procedure's interface; NULL in type(*), class(*) and procedure()
  bool polymorphic;      // CLASS
  ExprList parameters;   // of a parameterized derived type
} TypeSpec;

typedef enum {
  EXPR_INTEGER,    // text: the digits; left: the kind suffix, or NULL
  EXPR_REAL,       // text: as written, in lower case, without the suffix; left: the kind suffix, or NULL
  EXPR_COMPLEX,    // (left, right)
  EXPR_LOGICAL,    // text: "true" or "false"; left: the kind suffix, or NULL
  EXPR_STRING,     // text, length: the value, quotes undone; also a Hollerith constant
  EXPR_BOZ,        // text: the radix letter b, o or z in lower case, then the digits
  EXPR_NAME,       // text
  EXPR_APPLY,      // left(items): element, section, substring, function reference or structure constructor
  EXPR_MEMBER,     // left%text
  EXPR_RANGE,      // left:right:step, each may be NULL. Also a dimension in a shape, where right may be EXPR_STAR
  EXPR_STAR,       // *; with left, the alternate return *10
  EXPR_UNARY,      // text left
  EXPR_BINARY,     // left text right
  EXPR_PAREN,      // (left)
  EXPR_ARRAY,      // [type :: items]
  EXPR_IMPLIED_DO, // (items, variable = left, right, step). With no items: the control of a DO, FORALL or CONCURRENT
  EXPR_LIST,       // (items), only between chevrons
  EXPR_OPAQUE,     // valid but of no interest to us, such as a coindexed object; items: the expressions inside it
} ExprKind;

// Names and operators in `text` are Names. Operators have one spelling: "==" for .eq., ".neqv." for .xor., and so on.
// %val(x), %ref(x) and %loc(x) are an EXPR_APPLY of the name "%val", "%ref" or "%loc".
struct Expr {
  ExprKind kind : 8;
  int height : 24; // of the tree below, which the parser bounds
  int length;
  Span span; // without the keyword
  const char *text;
  Name keyword; // `keyword = expr` in an argument or specifier list; `keyword => expr` in an association
  Expr *left, *right, *step, *variable;
  ExprList items;
  TypeSpec *type;
  struct Term *term; // set by sema
};

typedef uint64_t Attributes;
// clang-format off
#define ATTRIBUTE_LIST(X) \
  X(ALLOCATABLE) X(ASYNCHRONOUS) X(BIND) X(CODIMENSION) X(CONTIGUOUS) X(DIMENSION) X(EXTERNAL) X(INTENT_IN) \
  X(INTENT_OUT) X(INTRINSIC) X(OPTIONAL) X(PARAMETER) X(POINTER) X(PRIVATE) X(PROTECTED) X(PUBLIC) X(SAVE) X(TARGET) \
  X(VALUE) X(VOLATILE) X(ABSTRACT) X(EXTENDS) X(PASS) X(NOPASS) X(DEFERRED) X(OTHER) X(DEVICE) X(MANAGED) X(PINNED) \
  X(CONSTANT) X(SHARED) X(TEXTURE) X(UNIFIED) X(PURE) X(IMPURE) X(ELEMENTAL) X(RECURSIVE) X(MODULE) X(HOST) \
  X(GLOBAL) X(GRID_GLOBAL)
// clang-format on
#define X(name) ATTR_BIT_##name,
enum { ATTRIBUTE_LIST(X) };
#undef X
// ATTR(POINTER). INTENT(INOUT) sets both intents. OTHER is any attribute that we need not know, such as KIND or LEN.
#define ATTR(name) ((Attributes)1 << ATTR_BIT_##name)
#define CUDA_DATA_ATTRIBUTES                                                                                           \
  (ATTR(DEVICE) | ATTR(MANAGED) | ATTR(PINNED) | ATTR(CONSTANT) | ATTR(SHARED) | ATTR(TEXTURE) | ATTR(UNIFIED))

// One attribute or prefix as written, without the commas around it. `attributes(host, device)` is one.
typedef struct {
  Span span;
  Attributes bits;
} AttributeSpec;
typedef VEC(AttributeSpec) AttributeList;

// Each dimension is an EXPR_RANGE: `n` is (NULL, n), `:` is (NULL, NULL), `0:*` is (0, EXPR_STAR).
typedef struct {
  Span span; // with the parentheses
  ExprList dimensions;
  bool assumed_rank;
} Shape;

// A name in a list, with what was written beside it. The name of a generic may be "operator(+)" or "assignment(=)".
typedef struct {
  Span span, name_span;
  Name name;
  Name original; // `name => original` in a USE or a binding; the pointer of a Cray pointee; a COMMON block
  Shape *shape;
  Expr *length;        // name*length
  Expr *initial;       // = value, => target, or the older /values/ as an EXPR_ARRAY
  const char *letters; // of IGNORE_TKR, in lower case; "tkrdm" if none or `a` was given
} Entity;
typedef VEC(Entity *) EntityList;

typedef struct {
  TypeSpec *type;
  uint32_t letters; // bit 0 is 'a'
} ImplicitRule;

// <<<grid, block, bytes, stream>>>; any may be NULL in a directive. grid and block may be EXPR_STAR or EXPR_LIST.
typedef struct {
  Span span; // with the chevrons
  Expr *grid, *block, *bytes, *stream;
} Chevrons;

// reduce(+:a, b), local(x), local_init(x), shared(x). `reduction` is spelt "reduce".
typedef struct {
  Span span;
  Name name, operation;
  ExprList variables;
} Clause;

// The comment beside a kind lists the fields that it sets. [x] may be NULL.
typedef enum {
  // One that plainly opens a construct also has its body, branches, units and end. An invalid head, branch or END is
  // the first or last statement of the body, and a STMT_MARKER or empty STMT_BRANCH with its span takes its place.
  STMT_INVALID, // problem, problem_at
  STMT_MARKER,  // the head, CONTAINS or END of a unit or construct

  STMT_USE,            // name, only, intrinsic, entities
  STMT_IMPORT,         // entities
  STMT_IMPLICIT,       // rules; none for IMPLICIT NONE. IMPLICIT NONE(EXTERNAL) alone is STMT_OTHER_SPECIFICATION
  STMT_DECLARATION,    // [type], attributes, [shape] of DIMENSION(...), entities. With no type: an attribute statement,
                       // also PARAMETER(...), ATTRIBUTES(...), and a bare PRIVATE or SAVE. PROCEDURE(...) has a type
  STMT_CRAY_POINTER,   // entities: the pointees
  STMT_TYPE,           // name, attributes, [parent], exprs: parameters, body: components, STMT_MARKER, bindings; end
  STMT_BINDING,        // PROCEDURE in a type: attributes, [parent]: the interface, [name]: the PASS dummy, entities
  STMT_GENERIC,        // name, attributes, entities: the specifics. In a type or a specification part
  STMT_FINAL,          // entities
  STMT_INTERFACE,      // [name], attributes (ABSTRACT), units: the bodies, body: STMT_PROCEDURE_LIST only; end
  STMT_PROCEDURE_LIST, // [MODULE] PROCEDURE in an interface block: entities
  STMT_ENUM,           // body: a STMT_DECLARATION with no type and no attributes for each ENUMERATOR statement; end
  STMT_STORAGE,        // COMMON, EQUIVALENCE or NAMELIST, as `name` says: entities, the variables that it lists
  STMT_DATA,           // exprs: objects and values alternate, each an EXPR_ARRAY. r*c is an EXPR_BINARY "*"
  STMT_IGNORE_TKR,     // entities; with none, `name` holds the letters for every dummy
  STMT_OTHER_SPECIFICATION, // SEQUENCE and whatever else declares nothing that we need

  STMT_FORMAT,          // may stand anywhere, like the next two
  STMT_ENTRY,           // name
  STMT_DIRECTIVE,       // a directive for someone else; span.statement has its sentinel and text
  STMT_ACC_DECLARATION, // !$acc declare or routine: name, clauses

  STMT_ASSIGN,         // left = right; also a statement function, which only sema can tell apart
  STMT_POINTER_ASSIGN, // left => right
  STMT_CALL,           // left: an EXPR_APPLY, even with no parentheses, that spans the chevrons too; [chevrons]
  STMT_ALLOCATE,       // [type], exprs: the objects, specifiers
  STMT_DEALLOCATE,     // exprs, specifiers
  STMT_NULLIFY,        // exprs
  STMT_IO,       // name: "print", "write", "read", "open"...; specifiers, exprs: the items. PRINT's format, and a bare
                 // unit or format elsewhere, is a specifier with no keyword
  STMT_CONTINUE, //
  STMT_GOTO,     // labels; [left] in a computed GO TO
  STMT_ARITHMETIC_IF, // left, labels
  STMT_EXIT,          // [name]
  STMT_CYCLE,         // [name]
  STMT_RETURN,        // [left]
  STMT_STOP,          // name: "stop" or "error stop"; [left]
  STMT_OTHER_ACTION,  // name: its keyword, as "sync all" or "pause"; exprs: those that parse

  // Constructs have [construct_name] and end. The one-line IF, WHERE and FORALL have no end, and their action, which
  // is the only statement of their body, has a span of its own within the same source statement.
  STMT_IF,          // left, body, branches
  STMT_WHERE,       // left, body, branches
  STMT_SELECT_CASE, // left, branches
  STMT_SELECT_TYPE, // left (with its keyword, if it has an associate name), branches; name: "type" or "rank"
  STMT_BRANCH,      // body. ELSE IF, ELSEWHERE: [left]. CASE, RANK: exprs. TYPE IS, CLASS IS: type. A default has none
  STMT_DO,          // body; left: the control as an EXPR_IMPLIED_DO, or right: the WHILE condition, or neither
  STMT_CONCURRENT,  // DO CONCURRENT: [type], exprs: the controls, [left]: the mask, clauses, body
  STMT_FORALL,      // [type], exprs: the controls, [left]: the mask, body
  STMT_ASSOCIATE,   // exprs, each with its keyword; body
  STMT_BLOCK,       // body, declarations included; also CRITICAL and CHANGE TEAM, which `name` then says
  STMT_KERNEL_LOOP, // !$cuf kernel do: [left]: the depth, [chevrons], clauses, body: the one DO or CONCURRENT; no end
  // Any other OpenACC directive but LOOP: name, clauses; body and [end] if it governs statements. Arguments of the
  // directive itself are a clause of its name. `parallel loop` is "parallel", and also the `directive` of its DO.
  STMT_ACC,
} StmtKind;

struct Stmt {
  StmtKind kind;
  bool only, intrinsic;
  Span span; // the whole text, construct name included; the label is in span.statement
  Name name, parent, construct_name;
  Expr *left, *right;
  ExprList exprs, specifiers;
  TypeSpec *type;
  Shape *shape;
  AttributeList attributes;
  EntityList entities;
  VEC(ImplicitRule) rules;
  VEC(int) labels;
  VEC(Clause) clauses;
  Chevrons *chevrons;
  Stmt *directive; // the OpenACC directive of a loop
  StmtList body, branches;
  UnitList units;
  // NULL also for `do 10 ...` that ends on anything but END DO: the labelled statement is then the last of the
  // innermost body that it ends.
  Stmt *end;
  Span do_label;       // the "10" or "10," of `do 10, i = ...`; empty if there is none
  Span stray_comma;    // in `real, x`
  Expr *binding_label; // of a BIND attribute
  const char *problem;
  int problem_at; // an offset into the statement's text

  // Set by sema.
  struct Scope *scope;       // in which the statement stands
  struct Scope *inner_scope; // that it opens
  struct Term *call;         // the subroutine call that a defined assignment stands for
  struct KernelLoop *loop;
  struct Region *offload;
  bool borrows_copies;    // a DO CONCURRENT that the host may run, though OpenACC has its data on the device
  bool declares_function; // a STMT_ASSIGN that is a statement function
};

typedef enum {
  UNIT_PROGRAM,
  UNIT_MODULE,
  UNIT_SUBMODULE,
  UNIT_BLOCK_DATA,
  UNIT_SUBROUTINE,
  UNIT_FUNCTION,
  UNIT_MODULE_PROCEDURE, // MODULE PROCEDURE name, the body of a separate module procedure
} UnitKind;

struct Unit {
  UnitKind kind;
  Name name; // NULL for a main program with no PROGRAM statement, or unnamed BLOCK DATA
  Span name_span;
  Name ancestor, parent;       // submodule (ancestor:parent)
  Stmt *head, *contains, *end; // head and contains may be NULL
  AttributeList prefixes;      // also BIND, and launch_bounds(...) and cluster_dims(...), whose bits are 0
  ExprList launch_bounds, cluster_dims;
  Expr *binding_label;       // bind(c, name=...)
  TypeSpec *type;            // written before FUNCTION
  EntityList dummies;        // an alternate return is named "*"
  Name result;               // NULL without RESULT(...)
  StmtList body;             // specification and execution parts
  UnitList units;            // after CONTAINS
  struct Scope *scope;       // set by sema
  bool keeps_data_on_device; // set by the offloader; a summary says it with KEEPS_DATA_DIRECTIVE
  bool watches_ieee_state;   // set by the offloader: around calls into other files
  // Set by outline_procedures, for the summary.
  bool suits_loops;    // a loop in another file could run its body on the device
  const char *outline; // statements that stand for its body otherwise
};

typedef struct {
  Source *source;
  UnitList units;
  const char *problem; // the first fault in nesting, or a limit that was passed; the tree is then incomplete
  Location problem_loc;
} File;

File *parse_file(Source *source);
const Clause *find_clause(const Stmt *directive, const char *name); // the directive may be NULL
#define KEEPS_DATA_DIRECTIVE "cufc_keeps_data"
// A submodule that is loaded from what gfortran writes for a module's submodules, with the private names.
#define PRIVATE_PART "cufc_private_part"

// The module of the procedures that an outline calls, and the one whose argument says why there is no body.
#define OUTLINE_MODULE "cufc_outline"
#define OUTLINE_REASON "cufc_stays_on_host"

static inline Attributes attribute_bits(AttributeList list) {
  Attributes bits = 0;
  FOR_EACH(attribute, list) bits |= attribute.bits;
  return bits;
}

#endif

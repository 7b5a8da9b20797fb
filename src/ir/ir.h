// The kernel IR: typed scalar operations, structured loops and ifs, and no Fortran left.
// Expressions have no effects, apart from calls, which are always the whole right side of a statement.
#ifndef CUFC_IR_H
#define CUFC_IR_H

#include "abi/abi.h"
#include "base/base.h"

typedef struct IrType IrType;
typedef struct IrVariable IrVariable;
typedef struct IrExpr IrExpr;
typedef struct IrStatement IrStatement;
typedef struct IrFunction IrFunction;
typedef VEC(IrVariable *) IrVariableList;
typedef VEC(IrExpr *) IrExprList;
typedef VEC(IrStatement *) IrBlock;

typedef enum {
  IR_VOID,
  IR_INTEGER,
  IR_INDEX, // an integer of 32 bits, or 64 in the wide variant
  IR_REAL,
  IR_COMPLEX, // has the fields re and im
  IR_POINTER,
  IR_ARRAY,
  IR_STRUCT,
} IrTypeKind;

typedef struct {
  const char *name;
  IrType *type;
  int64_t offset;
} IrField;

struct IrType {
  IrTypeKind kind;
  int64_t size, alignment;
  const char *name;   // in C; NULL for a pointer
  const char *suffix; // of the prelude's functions for it
  IrType *element;
  int64_t count;
  bool is_volatile; // what a pointer points at
  VEC(IrField) fields;
  IrType *pointers[2];
};

typedef enum { IR_LOCAL, IR_PARAMETER, IR_SCRATCH_POINTER, IR_SHARED, IR_TABLE } IrStorage;

struct IrVariable {
  const char *name;
  IrType *type;
  IrStorage storage;
  IrFunction *owner; // NULL for what belongs to the file, or reaches each kernel as a hidden parameter
  bool is_fixed;     // never changes once it has been set
  int assignments;
  IrExpr *definition; // the last value assigned
  IrExprList values;  // of a table
  int64_t offset;     // of a shared variable on the CPU
  struct IrArgument *argument;
  const char *shown_as; // to a debugger; NULL for the compiler's own
};

typedef enum {
  IR_NUMBER, // integer, or real
  IR_STRING, // text, of `integer` characters
  IR_VARIABLE,
  IR_UNARY,  // text is C's operator
  IR_BINARY, //
  IR_SELECT, // operands: condition, then, else
  IR_CAST,
  IR_LOAD,    // *operands[0], which may be assigned to
  IR_ADDRESS, // &operands[0]
  IR_FIELD,   // operands[0].text
  IR_OFFSET,  // operands[0] + operands[1], in elements
  IR_THREAD,  // the running thread, which some builtins take
  IR_BUILTIN, // the prelude's function `text`
  IR_CALL,
} IrExprKind;

struct IrExpr {
  IrExprKind kind;
  IrType *type;
  int64_t integer;
  double real;
  const char *text;
  IrVariable *variable;
  IrFunction *function;
  IrExprList operands;
  const char *name; // for --check: the user's variable that an address or a place lies in; "" exempts it
};

typedef enum {
  IR_ASSIGN,  // [target =] value
  IR_IF,      // if (value) body else other
  IR_LOOP,    // for (; value; other) body, where `other` is assignments
  IR_SCOPE,   // body, at whose end its scratch memory goes
  IR_SCRATCH, // target = `value` bytes of stack
  IR_LABEL,
  IR_GOTO,
} IrStatementKind;

struct IrStatement {
  IrStatementKind kind;
  Location loc;
  IrExpr *target, *value;
  IrBlock body, other;
  int label;
  bool is_parallel;  // no pass of this loop depends on another
  bool stays_rolled; // unrolling this loop would cost much time to compile
};

// What a function does, beside CUFC_SYNCHRONIZES and the other flags of a CufcKernel.
enum {
  IR_ORDERS_MEMORY = 1 << 8,    // atomics, fences or volatile accesses
  IR_FOLLOWS_POINTERS = 1 << 9, // it reaches memory through addresses that no launch can see
  IR_MEETS_LANES = 1 << 10,     // warp operations without a mask
  IR_USES_BLOCK = 1 << 11,      // shared memory, or its place in a cluster
};

typedef enum { IR_INTERNAL, IR_EXPORTED, IR_IMPORTED, IR_FROM_PRELUDE } IrLinkage; // the last two have no body

struct IrFunction {
  const char *name;
  IrVariableList parameters, locals;
  IrVariable *result; // returned at the end of the body
  IrBlock body;
  Location loc;
  int flags;
  bool always_inline, never_inline;
  IrLinkage linkage;
  const char *symbol;    // by which it is linked
  bool is_interoperable; // BIND(C)
  bool finds_own_data; // an external OpenACC routine, which reads what it captures from a record that the runtime fills
  IrVariableList supplied; // module data that a caller in another file passes to it

  // Set by pass_close, and true of the function with all that it calls.
  VEC(IrFunction *) callees;
  IrVariableList captured; // variables of others that it needs; they become extra parameters
  IrVariableList shared;
};

// One CufcArgument, and the kernel parameters that it fills.
typedef struct IrArgument {
  const char *name;
  CufcArgumentKind kind;
  int flags, rank;
  int64_t size;
  const char *module; // the C name of a CufcModuleData, or NULL
  int index;
  bool may_alias; // a pointer, target or volatile
  bool is_written;
  IrVariableList variables;
} IrArgument;

typedef struct {
  const char *name, *site, *symbol;
  Location loc;
  int flags;
  int max_threads, min_blocks, cluster[3];
  // A kernel calls `body` once in each thread. A loop kernel calls it for each iteration; its first parameters are
  // then the iteration's number in each loop, innermost first, and the address of the accumulator if there is one.
  IrFunction *body;
  VEC(IrArgument *) arguments;
  IrVariableList loops; // first, step and count of each
  int loop_depth, loop_unroll;
  IrType *accumulator;
  IrFunction *start, *combine, *finish; // (accumulator), (accumulator, other), (accumulator)

  // Set by the passes.
  int64_t frame_bytes, shared_bytes, cpu_shared_bytes;
  IrExpr *scratch_bytes;
  IrVariableList scratch_steps; // what that is computed from, in order: each has the value of its `definition`
  bool restricts_late;          // only its specialized versions, which must prove themselves faster, get __restrict__
  // Other bodies for `body`, which use its variables.
  IrBlock probe; // sets `passes` if the thread gets through the guards at its start; empty if there are none
  IrVariable *passes;
  IrBlock whole_block; // runs all threads of a block on the CPU; empty if each must run `body`
  bool is_parallel;    // on the CPU, its threads or iterations may run in the lanes of a vector
  IrType *row_counter; // of a loop kernel's innermost loop on the CPU; NULL for integer(8)
} IrKernel;

typedef struct {
  VEC(IrType *) types;    // arrays and structs, each after those that it contains
  IrVariableList globals; // shared variables and tables
  VEC(IrFunction *) functions;
  VEC(IrKernel *) kernels;
  StringList children;        // the finders of the kernels that its device code launches
  bool has_unchecked_offsets; // set by pass_offsets
} IrModule;

// Types.
IrType *ir_void(void);
IrType *ir_index(void);
IrType *ir_last_index(void); // for the last dimension: 64 bits if the module has unchecked offsets
IrType *ir_integer(int bytes);
IrType *ir_unsigned(int bytes); // 4 or 8; only to add, subtract and multiply in
IrType *ir_real(int bytes);
IrType *ir_complex(int part_bytes);
IrType *ir_pointer(IrType *element, bool is_volatile);
IrType *ir_array(IrType *element, int64_t count);
IrType *ir_begin_struct(const char *name);
void ir_add_field(IrType *type, const char *name, IrType *field);
void ir_end_struct(IrType *type);
#define I1 ir_integer(1)
#define I4 ir_integer(4)
#define I8 ir_integer(8)

// Expressions. Those on integer constants are folded.
IrExpr *ir_number(IrType *type, int64_t value);
IrExpr *ir_float(IrType *type, double value);
IrExpr *ir_string(const char *text, int64_t length);
IrExpr *ir_use(IrVariable *variable);
IrExpr *ir_unary(const char *operation, IrExpr *operand);
IrExpr *ir_binary(IrExpr *left, const char *operation, IrExpr *right); // right is cast to left's type
IrExpr *ir_select(IrExpr *condition, IrExpr *then, IrExpr *otherwise);
IrExpr *ir_cast(IrType *type, IrExpr *operand);
IrExpr *ir_load(IrExpr *address);
IrExpr *ir_address(IrExpr *place);
IrExpr *ir_field(IrExpr *object, int index);
IrExpr *ir_offset(IrExpr *address, IrExpr *count);
IrExpr *ir_thread(void);
IrExpr *ir_builtin_of(IrType *type, const char *name, IrExpr *const *operands); // ended by NULL
#define IR_BUILTIN(type, name, ...) ir_builtin_of(type, name, (IrExpr *[]){__VA_ARGS__, NULL})
IrExpr *ir_call(IrFunction *function, IrExprList operands);
static inline IrExpr *ir_long(int64_t value) { return ir_number(I8, value); }
static inline IrExpr *ir_int(int64_t value) { return ir_number(I4, value); }
static inline bool ir_is_constant(const IrExpr *expr) { return expr->kind == IR_NUMBER && expr->type->kind != IR_REAL; }
static inline bool ir_equals(const IrExpr *expr, int64_t value) {
  return ir_is_constant(expr) && expr->integer == value;
}
static inline IrExpr *ir_add(IrExpr *a, IrExpr *b) { return ir_binary(a, "+", b); }
static inline IrExpr *ir_subtract(IrExpr *a, IrExpr *b) { return ir_binary(a, "-", b); }
static inline IrExpr *ir_multiply(IrExpr *a, IrExpr *b) { return ir_binary(a, "*", b); }
IrExpr *ir_max(IrExpr *a, IrExpr *b);

// Statements are added at the cursor.
typedef struct IrCursor {
  IrFunction *function;
  IrBlock *block;
  IrStatement *open; // whose block that is
  Location loc;
  struct IrCursor *outer;
} IrCursor;
extern IrCursor ir_cursor;
extern IrModule ir_module;

IrFunction *ir_begin_function(const char *name, Location loc); // nests; ir_close ends it
IrVariable *ir_variable(const char *name, IrType *type, IrStorage storage, IrFunction *owner);
IrExpr *ir_local(const char *name, IrType *type);
IrExpr *ir_parameter(const char *name, IrType *type);
IrExpr *ir_hold(IrExpr *value); // the value as it is now, computed once
IrExpr *ir_scratch(IrExpr *bytes);
void ir_assign(IrExpr *target, IrExpr *value); // value is cast to target's type
void ir_do(IrExpr *call);
int ir_new_label(void);
void ir_label(int label);
void ir_goto(int label);
void ir_open_scope(void);
void ir_open_if(IrExpr *condition);
void ir_else(void);
void ir_open_loop(IrExpr *condition);
void ir_advance(IrExpr *variable, IrExpr *step); // what the open loop adds after each pass
IrExpr *ir_open_count(IrExpr *count);            // returns the counter, an integer(8) from 0
void ir_close(void);

void ir_walk(IrBlock block, void (*visit)(IrExpr *expr, void *context), void *context);
// Asserts that operands have the types that their operations need, and that each GOTO has its label.
void ir_verify(const IrModule *module);
void ir_print(const IrModule *module, const char *stage); // for --dump=ir

#endif

// What the files of the lowering share.
#ifndef CUFC_LOWER_INTERNAL_H
#define CUFC_LOWER_INTERNAL_H

#include "lower/lower.h"

typedef struct Operand Operand;
typedef VEC(Operand *) OperandList;

// Bounds and strides are integer(8).
typedef struct {
  IrExpr *lower, *extent; // extent is NULL in the last dimension of an assumed-size array
  IrExpr *stride;         // counts what the operand's address points at
  Operand *vector;        // a vector subscript, whose values count from vector_lower
  IrExpr *vector_lower;
} Dimension;

// The variable that a piece of memory belongs to.
typedef struct {
  bool may_alias;   // with any other origin that may
  bool aliases_all; // a Cray pointee
  bool *is_written;
  bool is_private;      // to an iteration of a loop
  bool is_reassociated; // a statement points it elsewhere, or allocates or frees it
} Origin;

// A Fortran value, in one of three forms: a scalar `value`; memory at `address`; or an elemental `term` that is yet to
// be applied to the elements of its `arguments`.
struct Operand {
  Type type; // the dynamic type, which is always known
  int rank;
  Dimension *dimensions;
  IrExpr *value;
  IrExpr *address; // of the first element. It points at bytes for characters, and where strides are not whole elements
  Term *term;
  OperandList arguments;
  Operand *(*pick)(const Operand *array, IrExpr **index); // an element of that term, if it is not elemental

  IrExpr *length;     // of a character
  IrExpr *present;    // NULL unless it may be absent
  IrExpr *descriptor; // of a whole pointer or allocatable, if the device may change it
  Symbol *procedure;  // instead of all else
  Origin *origin;     // NULL for a temporary
  Term *designator;   // that it came straight from
  bool is_wide;       // no launch has checked that its offsets fit an index
};

typedef struct Construct {
  const Stmt *statement;
  int exit_label, cycle_label; // 0 where that is not allowed
  int heap_count;              // of the frame, on entry
  struct Construct *outer;
} Construct;

typedef struct {
  int number, label;
  bool is_placed;
  Location first_jump;
} Label;

// The procedure or loop being lowered.
typedef struct Frame {
  Scope *scope;
  struct Frame *host;
  Map given;    // dummy to Operand, as it was passed
  Map bindings; // symbol to Operand
  VEC(Label *) labels;
  Construct *construct;
  int return_label;
  OperandList heap;   // allocatables, and objects that hold some, to free at the end
  int own_heap_count; // the rest belong to BLOCKs
  struct LoopFrame *loop;
  TermKey atomic_key; // a designator that stands for atomic_copy
  Operand *atomic_copy;
  const Map *parts; // while all lanes of a warp run the statements; see Nest
  IrExpr *lane, *lane_count, *index_after_spread;
  const Term *spread_control;
  bool wants_one_element; // of each array value
} Frame;

extern Frame *frame;
extern LowerOptions lower_options;
extern bool takes_host_procedures;

// lower.c
// Reports an error and abandons the statement, by returning from the innermost `attempt`.
_Noreturn void refuse(Location loc, const char *pattern, ...) PRINTF_LIKE(2);
_Noreturn void abandon(void); // the same with no message
void attempt(void (*action)(void *), void *argument);
IrExpr *site(void);
IrExpr *c_text(const char *text);

// type.c
IrType *value_type(Type type);                              // of a scalar that is not a character
IrType *element_type(Type type);                            // the same, or a byte for a character
void require_constant_length(Symbol *symbol, Location loc); // of a character
IrType *storage_type(Symbol *symbol);
IrType *descriptor_type(Symbol *symbol);
IrExpr *convert(IrExpr *value, Type from, Type to);
Operand *open_descriptor(Symbol *symbol, IrExpr *descriptor, Origin *origin);
void store_descriptor(IrExpr *descriptor, const Operand *target); // NULL disassociates

// rearrange.c
Operand *picked_lazily(Term *call);

// flang_descriptor.c
IrType *flang_descriptor_type(const Symbol *symbol);
Dimension flang_dimension(const Operand *object, int i, bool is_contiguous);
void flang_describe(IrExpr *descriptor, const Operand *target); // all but the address

// operand.c
Operand *value_operand(Type type, IrExpr *value);
Operand *copy_operand(const Operand *operand);
Operand *memory_operand(Type type, IrExpr *address, IrExpr *length);
void set_contiguous(Operand *operand, int rank,
                    const Dimension *shape); // takes the extents, and the lower bounds if set
Operand *temporary(Type type, IrExpr *length, int rank, const Dimension *shape);
Operand *element(const Operand *array, IrExpr **index);       // the indices count from 0; a scalar is its own element
Operand *nth_element(const Operand *array, int64_t position); // from 0, in array element order
IrExpr *load(const Operand *scalar);
IrExpr *load_as(const Operand *scalar, Type type);
IrExpr *load_long(const Operand *scalar);
void assign(const Operand *to, const Operand *from); // which must not overlap
Operand *copy_of(const Operand *operand, Type type);
Operand *in_memory(Operand *operand);
void need_dynamic_type(const Operand *object, Location use); // refuses if only the declared one is known
Operand *pinned(const Operand *operand); // the same data, however the variables that select it change
Operand *snapshot(Operand *scalar);      // its value as it is now
Operand *flattened(Operand *operand);    // contiguous, of rank 1
IrExpr *extent_of(const Operand *array, int dimension);
IrExpr *size_of(const Operand *operand);
IrExpr *element_bytes(const Operand *operand);
bool has_whole_strides(const Operand *array); // in memory, with no vector subscript, and strides in its own elements
IrExpr *is_contiguous(const Operand *array);
void mark_written(const Operand *operand);
IrExpr **open_nest(const Operand *shape);
void close_nest(const Operand *shape);
IrExpr *trip_count(IrExpr *first, IrExpr *last, IrExpr *step);

// variable.c
Operand *variable(Symbol *symbol, Location use);
void bind_symbol(Symbol *symbol, Operand *operand);
void bind_scope(Scope *scope);
void release_heap(int keep);
Dimension *declared_shape(Symbol *symbol);
IrExpr *declared_length(Symbol *symbol);
Operand *local_variable(Symbol *symbol);
void initialize(const Operand *object);
Origin *new_origin(bool may_alias);

// constant.c
Operand *constant_operand(const Value *value);
Operand *named_constant(Symbol *symbol);
void apply_initial_value(Symbol *symbol, const Operand *variable);

// designator.c
Operand *evaluate_designator(Term *term);
Operand *component_of(const Operand *object, Symbol *component);

// checks.c. A subscript is tested only where its element is used, so not in `i <= n .and. a(i) > 0`.
IrExpr *checked_subscript(const Term *array, int position, Dimension dimension, IrExpr *index);
void check_range(const Term *array, int position, Dimension dimension, IrExpr *first, IrExpr *count, IrExpr *step);
void check_vector(const Term *array, int position, Dimension dimension, const Operand *vector);
IrExpr *with_name(IrExpr *address, const char *name);
IrExpr *named_after(IrExpr *address, const Term *designator);
Operand *unchecked(const Operand *object); // for accesses that the program did not ask for

// expression.c
Operand *evaluate(Term *term);
Operand *apply(Term *term, OperandList scalars);
Operand *elementwise(Term *term, OperandList arguments);
IrExpr *evaluate_long(Term *term);
IrExpr *truth(const Operand *scalar);
IrExpr *holds_or(const Operand *optional, bool otherwise); // the second stands in for one that is absent
IrExpr *operate(const char *name, Type type, IrExpr *left, IrExpr *right); // also "max", "min", "iand" and the like
Type working_type(Type type);
IrExpr *identity_of(const char *name, Type type);

// intrinsic.c, inquiry.c, reduction.c, transform.c, text.c
Operand *evaluate_intrinsic(Term *call);
Operand *apply_intrinsic(Term *call, OperandList scalars);
Operand *evaluate_inquiry(Term *call);
Operand *evaluate_transformation(Term *call);
Operand *evaluate_reduction(Term *call);
IrExpr *chosen_dimension(const Term *call, int rank, int otherwise); // from 0
Operand *apply_text(Term *term, OperandList scalars);
IrExpr *compare_text(const Operand *a, const Operand *b);

// call.c, procedure.c
Operand *evaluate_call(Term *call);
Operand *call_with(Term *call, OperandList actuals);        // element by element, if it is elemental
Operand *call_elementwise(Term *call, OperandList actuals); // of an elemental subroutine; returns NULL
Operand *apply_call(Term *call, OperandList arguments);
void check_device_procedure(Symbol *procedure);

// A device procedure is lowered once for each set of dynamic types and procedures that it is given.
typedef struct {
  Symbol *procedure;
  Frame *host;
  OperandList given; // a parameter's view of each dummy
  IrFunction *function;
  bool is_open; // its body is still being lowered
} Instance;

extern struct Instances {
  Instance **items;
  int count, capacity;
} instances;
Instance *instance_for(Symbol *procedure, OperandList passed);
bool returns_in_memory(const Symbol *result);
typedef VEC(IrExpr **) SlotList;
SlotList parameter_slots(const Symbol *dummy, Operand *operand); // its parts that travel, in order

// linkage.c, launch.c
void name_for_linking(IrFunction *function, const Symbol *procedure);
bool may_be_called_from_elsewhere(const Symbol *procedure);
void import_instance(Instance *instance);
void lower_launch(Stmt *statement);

// assignment.c, forall.c
void check_assignable(const Operand *target);
bool may_overlap(const Operand *target, const Operand *source);
void lower_assignment(Stmt *statement);
void lower_where(Stmt *statement);
void lower_forall(Stmt *statement);
void with_fixed_iterations(const Stmt *loop, void (*lower_body)(const Stmt *loop)); // of a DO CONCURRENT

// pointer.c
void associate_pointer(const Operand *pointer, Term *target);
void lower_pointer_assignment(Stmt *statement);
void lower_allocation(Stmt *statement);
void release(const Operand *object);
void release_components(const Operand *object);
void move_allocation(Term *call);
IrExpr *held_address(Term *term);        // by a C_PTR or C_DEVPTR
void associate_with_address(Term *call); // C_F_POINTER
void reallocate(const Operand *array, const Operand *like);

// statement.c, print.c, format.c
void open_concurrent_index(Term *control); // ir_close ends its loop
void lower_statements(StmtList list);
void lower_body(void);
void place_label(const Stmt *statement);
void check_labels(void);
void open_do(Term *control, const Operand *index);
void lower_output(Stmt *statement);
void lower_formatted(const Stmt *statement, Term *given, bool advances);

// kernel.c
IrArgument *new_argument(const char *name, CufcArgumentKind kind);
IrExpr *add_parameter(IrArgument *argument, IrType *type);
Operand *receive(IrArgument *argument, Type type, int rank, const Symbol *declared);
Operand *module_variable(Symbol *symbol);
IrArgument *module_argument(Symbol *symbol);
IrKernel *new_kernel(const Scope *scope, int serial, Location loc);
void lower_kernel(Scope *scope);

// loop.c, capture.c, outcome.c, private.c
KernelLoop *lower_loop(const Nest *nest);
const Nest *current_nest(void);             // NULL in a procedure
extern Frame *mapped_loop;                  // the nest being lowered, if it may use host variables and procedures
bool is_thread_local(const Symbol *symbol); // declared in device code, or within the nest being lowered
Operand *captured(Term *designator);        // NULL unless the nest takes exactly this along from the host
Operand *captured_for_callee(Term *name);
Operand *precomputed_value(Term *term); // NULL unless the host supplies it
void note_definitions(const Stmt *statement);
Operand *read_through_buffer(const Term *term, Operand *object);
Operand *note_buffered_store(const Term *target, const Operand *place, Operand *source); // returns what to store

// For the PRIVATE clause of an inner OpenACC loop.
typedef struct {
  TermList terms;
  OperandList outer;
} InnerCopies;
InnerCopies open_inner_copies(const Stmt *loop);
void close_inner_copies(InnerCopies copies);

// atomic.c
void lower_atomic(const Stmt *atomic);
void lower_array_reduction(Stmt *update);

// lanes.c
void open_lanes(const Nest *nest, IrExpr *position, IrExpr *count);
void close_lanes(void);
void open_spread_do(Term *control, const Operand *index);
void lower_part(Stmt *statement, const Part *part, void (*lower)(Stmt *));

#endif

// What the files of the host rewriter share.
//
// In generated text `@name` stands for cufc_name of the module cufc_runtime, which is then imported. Names that are
// made up here start with `cufc__`. One string may hold several statements, a line each.
#ifndef CUFC_HOST_INTERNAL_H
#define CUFC_HOST_INTERNAL_H

#include "base/host_compiler.h"
#include "host/host.h"
#include "offload/offload.h"

extern HostOptions host_options;
extern bool needs_shim, overflows_on_purpose;

// edit.c: changes to the source's statements.

// In the order of output. The statement's label, if it has to move, comes just before SLOT_BEFORE.
typedef enum { SLOT_BEFORE, SLOT_AFTER, SLOT_USES, SLOT_DECLARATIONS, SLOT_ENTRY, SLOT_COUNT } Slot;
typedef struct Edit Edit;

void edits_begin(const Source *source);
Edit *edit_of(const Stmt *statement);
Edit *edit_ahead_of(const Stmt *statement); // an empty statement before it and its label
void add_lines(Edit *edit, Slot slot, const char *lines);
bool has_edits(void);
bool is_edited(const Stmt *statement);
void remove_statement(const Stmt *statement); // its label stays, on a CONTINUE
void remove_between(const Stmt *first, const Stmt *last, StmtList kept);
void splice(Span span, const char *pattern, ...) PRINTF_LIKE(2);
bool is_replaced(Span span);         // by a splice of it, or of something around it
const char *rendered(Span span);     // with what has been spliced into it
extern const char *runtime_prefix;   // that `@` becomes
StringList take_runtime_names(void); // those used since the last call, without a prefix
const char *string_literal(const char *text);
const char *edited_source(void);
static inline const char *text_of(const Term *term) { return rendered(term->source->span); }

// work.c: the statements that must surround the one being rewritten.

typedef struct {
  Term *term;
  const char *text, *copy; // the object as the runtime takes it, and the host copy that stands for it
} StagedObject;

typedef struct Work {
  Scope *scope;
  Location loc;
  StringList uses, declarations, before;
  StringList after; // a stack: the last to be added runs first
  bool replaces;    // the statement itself goes
  int repeated;     // inside an implied DO, WHERE or FORALL, so a subscript may change while the statement runs
  bool stages_all;  // inside WHERE or FORALL
  Map staged, guarded;
  VEC(StagedObject) written;
  const Stmt *transfer; // the statement, if it is input or output, whose items are evaluated in order
  TermList computed;    // its functions that have been called beforehand
  Map changed;          // the variables and components that it may have set by the time of the item in hand
} Work;
extern Work *work;

void begin_work(Scope *scope, Location loc);
void before(const char *pattern, ...) PRINTF_LIKE(1);
void after(const char *pattern, ...) PRINTF_LIKE(1);
// What was to come after the statement runs now, but for the first `count` lines.
void finish_pending_since(int count);
static inline void finish_pending(void) { finish_pending_since(0); }
void settle(Term *value); // likewise, once the value has been computed
bool has_work(void);
const char *opening_lines(void);
const char *closing_lines(void);
const char *new_name(void);
bool is_temporary(const char *text); // a name from new_name
const char *new_variable(const char *declaration, int deferred_rank);
const char *call_site(void);
bool can_name_type(Type type);
const char *type_text(Type type);
const char *any_length_type_text(Type type); // for an allocatable
const char *deferred_shape(int rank);
const char *long_array(StringList items);
const char *runtime_twin(Type type); // the ending of the runtime routine that can take it
// The Fortran name, in the current procedure, of a C function of ours, as a c_funptr.
const char *c_function(const char *symbol);

// temporaries.c: each takes terms that have been named or read. `text` and `type` are those after any conversion.
extern const char end_associate[];
const char *new_scalar(const char *type); // like new_variable, for work that may enclose the user's loops
const char *as_selector(const char *expression);
const char *held(const char *expression); // an associate name; for a variable's value use held_value
const char *copied(const char *expression, Type type, int rank);   // a variable that has its value
const char *held_value(Term *value, const char *text, Type type);  // a name for the value that it has now
const char *addressable(Term *value, const char *text, Type type); // for an assumed-rank BIND(C) dummy
// Afterwards its text can be written many times, and the functions in its subscripts are still called once.
void name_once(const Term *designator);
void name_once_if_possible(const Term *designator); // which it is not in an implied DO, WHERE or FORALL
void fix_subscripts(const Term *designator);        // likewise, and it names the same object whatever changes

// main_program.c
void save_main_variables(const Unit *unit, const Source *source);

// unit.c
Edit *head_edit(const Scope *scope);
Edit *specification_end(Scope *scope);
void add_once(Scope *scope, Slot slot, const char *lines);
void declare_private(Scope *scope, const char *name);

// declaration.c
void rewrite_specifications(Scope *scope, StmtList body);
void blank_out(Span span);
bool is_device_only(const Scope *module); // one of ours that the host compiler does not have
bool uses_device_only(const Scope *scope, const Stmt *use);

// pointers.c
void find_tested_pointers(const Unit *unit);
bool starts_null(Symbol *pointer); // although its declaration does not say so
bool has_only_our_defaults(const Symbol *dummy);
void nullify_local_pointers(Scope *scope);

// names.c
bool is_used_module(const Scope *scope, Name name);
void hide_overridden_names(Scope *scope, const Stmt *use);
void rename_clashes(Unit *unit);
void match_overridden_dummies(const Scope *module);
void shorten_long_names(const Source *source);
bool is_name_character(char c);

// override.c
void match_characteristics(Unit *unit, const Symbol *binding, const Scope *overridden);

// dialect.c
void mend_specification(Scope *scope, Stmt *statement);
bool mend_term(Term *term); // true if it has been replaced whole
bool is_allocated_of_pointer(const Term *term);
void mend_operation(Term *term);
void mend_condition(Term *condition);
void mend_statement(Stmt *statement);

// format.c
void mend_format(Term *given); // the specifier of a statement
void mend_format_statement(const Stmt *statement);

// half.c
void replace_half_type(const TypeSpec *spec); // in a type guard or ALLOCATE
void widen_half(Term *term);
bool replace_half_constant(Term *term);
void compute_half(Term *term);
void replace_half_initializer(Symbol *symbol);
void read_half_item(Term *item);

// expression.c
void read_value(Term *term);   // afterwards its text gives the value on the host
void name_object(Term *term);  // afterwards its text still names the object, wherever that is
void use_in_place(Term *term); // likewise, and kernels have finished with it if it is DEVICE
void pass_along(Term *term);   // names a designator, and reads anything else
void stage(Term *term, bool is_written);
// `z%re` of an array, for which gfortran builds a wrong descriptor.
static inline bool is_part_array(const Term *term) { return term->kind == TERM_PART && term->rank; }
bool is_device_object(const Term *term);
bool mentions(Term *term, const Symbol *symbol);
bool is_definable(const Term *variable);
bool calls_procedure(Term *term);
bool can_come_before(const Term *designator); // the statement, though that may be an implied DO, WHERE or FORALL
const char *address_of(const Term *variable); // as an integer, once it has been named
const char *long_value(Term *term);
const char *converted(const char *text, Type from, Type to);

// parts.c: each takes a term that has been named.
void prepare_for_runtime(const Term *term); // which will get its descriptor
// Each of these two returns the text, and puts before the statement what makes its descriptor right.
const char *described(const Symbol *whole, const char *text); // `whole` is NULL if it is no whole variable or component
const char *described_text(const Term *term);
void set_span(const Term *term);                                // the first half of that
const char *describable(const Symbol *whole, const char *text); // the second
void keep_descriptor(const Term *actual);                       // that goes to a BIND(C) procedure
void note_association(const Stmt *associate);
const Term *whole_array_in(const Term *designator);  // the array of which it is a section or a part
const char *without_full_section(const Term *whole); // its text, as it was before prepare_for_runtime
bool is_misplaced_section(const Term *term);
bool can_be_described(const Term *variable);  // to the runtime, as it stands
bool must_be_gathered(const Term *term);      // it is where the host can reach it, but has no right descriptor
const char *gathered(const Term *variable);   // a temporary with its value
const char *declared_part(Term *polymorphic); // likewise, of its declared type
void keep_part_present(Term *actual, const Symbol *dummy);
void point_by_strides(Term *target); // of a pointer or an associate name

// call.c
void rewrite_call(Term *call);
void rewrite_call_statement(Stmt *statement);

// loose_interface.c
void mark_external(const Unit *unit);
void stop_if_interface_is_needed(const Term *call);
void call_by_address_if_marked(const Term *call);

// generic.c
void split_generics(Scope *scope, Stmt *statement);
void redirect_generic_call(Term *call, const Stmt *assignment);

// assignment.c
void rewrite_assignment(Stmt *statement);
bool copies_deeply(Type type, Space space);
const char *deep_copy_end(const char *target, Space space); // the call that goes with one of @copy_begin
const char *copy_mode(int how); // the argument of @copy, for an assignment that the user wrote
// Of an expression whose components would otherwise be built on the host. `space` is where it will go.
void copy_to_temporary(Term *value, Space space);
void build_apart(Term *value); // likewise, if it is a constructor that gives a value to a device component

// allocate.c
Term *specifier_of(const Stmt *statement, const char *keyword); // NULL if it has none
typedef struct {
  const char *text;
  Symbol *symbol; // the allocatable or pointer that `text` ends in
  Space space;
} Destination;
typedef struct {
  StringList lower, upper;
  const char *type, *mold; // as in ALLOCATE; may be NULL
  const char *value;       // assigned to it before it leaves the host; may be NULL
  const char *stat, *key;  // may be NULL
  bool replaces;           // it may be allocated already
} Allocation;
Destination destination_of(const Term *whole);
bool host_must_reach(Type type);
Allocation with_extents_of(const char *array, int rank); // from 1
Allocation with_bounds_of(const char *array, int rank);
const char *new_array_like(const Term *model); // on the host, allocated, and undefined
void allocate_place(Destination place, Allocation allocation);
const char *sent_home(Destination place); // lines that move it to its memory, if it is allocated elsewhere
// Lines that give an allocatable array the distance between its elements: see parts.c.
const char *span_setting(const Symbol *array, const char *text);
void rewrite_allocate(Stmt *statement);
void spare_unallocated(const Stmt *statement);
void bind_to_address(Term *allocatable, const char *address, const char *shape);

// static_data.c
bool is_static_data(Symbol *symbol); // not allocatable in the source, but so in the output
void rewrite_static_entity(Scope *scope, const Stmt *statement, const Entity *entity);
void rewrite_data_statement(Scope *scope, const Stmt *statement);
void allocate_static_locals(Scope *scope);
bool replace_static_inquiry(Term *call, bool in_specification);
void guard(const Term *name);
bool read_unbound_integer(const Term *term);
void guard_statement_function(const Symbol *function); // does nothing for other procedures
void guard_namelists(void);
void guard_all(StmtList statements);
void add_module_accessor(Scope *module);
extern Map hoisted_guards;

// launch.c
void replace_by_stub(Unit *unit);
void push_argument(const char *text, Type type, const Symbol *bounds_of); // text that needs no more care
void push_variable(const Symbol *variable);
void push_term(Term *term, const char *text, bool with_bounds); // any term; `text` is its own, or that of a copy
void configure_launch(const Stmt *statement);

// finalization.c
void wait_before_finalizing(Stmt *statement);
void wait_for_locals(const Scope *scope); // that is about to end
void wait_at_end_of_block(const Stmt *block);

// io.c
void rewrite_io(Stmt *statement);
void rewrite_specifier(const Stmt *statement, const Expr *item);

// openmp.c
bool is_openmp(const Stmt *statement);
bool starts_with_word(const Stmt *directive, const char *word);
void prepare_openmp(StmtList list, int position);
bool is_workshare(const Stmt *statement); // or its end
void leave_to_one_thread(const Stmt *workshare, const Stmt *end);
void send_private_data_home(Stmt *statement);
bool has_openmp(const Unit *unit);

// private_objects.c
void note_private_object(Symbol *symbol, const Stmt *directive, bool takes_value);
void note_last_value(Symbol *symbol, const Stmt *end);
void send_object_home(const Term *actual);
void send_component_home(const Term *designator);
void send_last_values_home(const Stmt *statement); // if it ends a construct

// copies.c and offload.c
void begin_keeping_data(Unit *unit);
void before_return(Scope *scope);
// Each of these two returns true if it has seen to the statement's body too, until end_cover.
bool ask_for_host_data(Stmt *statement);
bool rewrite_offloaded(Stmt *statement);
void end_cover(void);
void prepare_condition(Stmt *statement); // of an ELSE IF or a DO WHILE
void borrow_device_copies(Stmt *loop);
void rewrite_kernel_loop(Stmt *directive);
void add_steps(StepList steps, int how);

// openacc.c
void rewrite_openacc(Stmt *directive);
void open_names(const Stmt *construct); // an ASSOCIATE for an ASSOCIATE or BLOCK in a compute region
void open_declared_data(Scope *scope);
void close_declared_data(Scope *scope);
void track_declared_data(const Stmt *statement);
void leave_data_regions(const Stmt *statement);
void watch_frees_of(const Symbol *variable);
void forget_declared(const Symbol *symbol, const char *name);

// statement.c
void remove_construct(Stmt *statement);
void rewrite_statements(StmtList list);
const Stmt *last_statement(const Stmt *statement);

#endif

// The runtime's core: calls from generated Fortran and from cudafor come in, calls to one Backend go out.
// Only names that begin with cufc_ leave the library. An int result is a CUDA error code.
#ifndef CUFC_CORE_RUNTIME_H
#define CUFC_CORE_RUNTIME_H

#include "runtime/core/backend.h"
#include <stdint.h>

#define TRY(call)                                                                                                      \
  do {                                                                                                                 \
    int failure_ = (call);                                                                                             \
    if (failure_) return failure_;                                                                                     \
  } while (0)

static inline long long smaller(long long a, long long b) { return a < b ? a : b; }
static inline long long larger(long long a, long long b) { return a > b ? a : b; }

// device.c

typedef struct {
  int device, last_error;
  void *default_stream;
  const char *site; // of the cudaMemcpy or cudaMemset that comes next; may be null
} HostThread;

extern _Thread_local HostThread this_thread;
extern const Backend *_Atomic backend; // null until first use
extern _Atomic bool several_devices;   // whether more than one has been current
extern bool checking;                  // some file was compiled with --check, and the CPU back end runs

int start_backend(void); // creates no context
int enter(void);         // starts the back end and makes this thread's device current
void enter_or_die(const char *site);
int select_device(long long device);
int wait_for_device(void);
int wait_for_stream(void *stream);
int wait_for_flag(const volatile int *flag, void *stream);
long long environment_number(const char *name, long long otherwise);

// A stream for the runtime's own preparations, which no capture records. Ending waits, and passes on `status`.
int begin_setup(void **stream);
int end_setup(void *stream, int status);

// Memory for one reduction or grid barrier at a time on a stream; `results` is pinned, and header.done points into it.
typedef struct {
  CufcLaunchHeader header;
  char *results;
} Workspace;
enum { WORKSPACE_PREFIX = CUFC_WORKSPACE_PREFIX }; // a workspace's blocks begin with room for counters or a flag
int find_workspace(Workspace *workspace, void *stream, size_t partial_bytes, size_t result_bytes);

// errors.c

_Noreturn void die(const char *site, const char *format, ...) __attribute__((format(printf, 2, 3)));
void check(int status, const char *site, const char *action); // ends the run unless status is 0
void *must_allocate(size_t bytes);                            // zeroed
const char *error_text(int status);
const char *error_name(int status);
bool is_fault(int status); // a kernel died, and the device stays unusable
void note_launch(const Launch *launch);
void note_failed_launch(const Launch *launch, int status, bool only_warn);
void note_finished(bool whole_device, void *stream);
void note_detail(const char *message); // added to the report of the next failure
int fetch_last_error(bool clear);
void report_at_exit(int status, void *unused);

// view.c

// The part of Fortran's C descriptor that all compilers agree on.
typedef struct {
  char *base;
  size_t element;
  int version;
  signed char rank;
  char vendor_codes[3];
  struct {
    long long lower, extent, stride;
  } dimension[];
} Descriptor;

void view_from_descriptor(View *view, const Descriptor *descriptor);
void view_of_run(View *view, const void *base, long long element, long long count);
void view_packed_like(View *packed, const View *model, void *base);
void view_repeated(View *view, const void *value, long long element, long long count);
void view_simplify(View *simple, const View *view); // the same elements in the same order, in the fewest dimensions
static inline long long view_count(const View *view) {
  long long count = 1;
  for (int d = 0; d < view->rank; d++) count *= view->dimension[d].extent;
  return count;
}
static inline long long view_bytes(const View *view) { return view_count(view) * view->element; }
bool view_is_contiguous(const View *view);
static inline void view_span(const View *view, char **start, char **end) {
  *start = *end = view->base;
  if (!view_count(view)) return;
  *end += view->element;
  for (int d = 0; d < view->rank; d++) {
    long long reach = (view->dimension[d].extent - 1) * view->dimension[d].stride;
    *(reach < 0 ? start : end) += reach;
  }
}
bool views_conform(const View *a, const View *b);
const char *view_shape_text(char *text, size_t size, const View *view);
void move_on_host(const View *to, const View *from);
// Copies `count` of the view's elements, from number `first` on, to or from a contiguous buffer.
void move_part_on_host(const View *view, long long first, long long count, char *buffer, bool to_buffer);

// Walks a simplified view in array element order.
typedef struct {
  View view;
  char *at;
  long long index[16];
} Cursor;
void cursor_start(Cursor *cursor, const View *view);
static inline long long cursor_run(const Cursor *c) { return c->view.dimension[0].extent - c->index[0]; }
void cursor_advance(Cursor *cursor, long long count); // by at most cursor_run
bool views_overlap(const View *a, const View *b);

// blocks.c

typedef enum {
  OWNER_ALLOCATABLE,
  OWNER_POINTER,
  OWNER_RUNTIME,    // a temporary or a workspace
  OWNER_STATIC,     // lives for ever
  OWNER_PROGRAM,    // from cudaMalloc on a c_devptr, and the like
  OWNER_REGISTERED, // the program's own host memory, pinned in place
} Owner;

typedef struct Block {
  char *start, *end;
  CufcSpace space;
  Owner owner;
  int device;
  void *stream;            // from cudaforSetDefaultStream
  char *mirror;            // CONSTANT data: a host copy...
  _Atomic bool stale;      // ...which something may have written past
  _Atomic bool is_placed;  // managed data: it has been prefetched or given advice
  _Atomic bool is_advised; // which would carry over to its next owner
  struct Block *next, *previous;
  char name[64]; // of the variable that it was made for; may be empty
  char site[];
} Block;

int block_allocate(Block **block, size_t bytes, CufcSpace space, Owner owner, const char *site);
Block *block_adopt(void *address, size_t bytes, CufcSpace space, Owner owner, const char *site);
int block_release(Block *block);
void block_forget(Block *block);
Block *block_find(const void *address);
void block_release_all(Owner owner, int device);
void block_untie_stream(void *stream);
const Block *block_in_signal_handler(const void *address);
void block_describe(char *text, size_t size, const Block *block, CufcSpace space); // the block may be null
bool may_be_ours(const void *address); // takes no lock; false means that no block or borrow starts there
void borrow(void *address);
bool is_borrowed(void *address);
bool end_borrow(void *address);
Place locate(const void *address);
const char *space_name(CufcSpace space);
static inline bool host_can_reach(CufcSpace space) { return space != CUFC_DEVICE && space != CUFC_CONSTANT; }
static inline bool is_on_device(CufcSpace space) { return space != CUFC_HOST && space != CUFC_PINNED; }

// variables.c

void set_bounds(Descriptor *variable, const long long *lower, const long long *upper);
void cufc_free(void *address);

// flang.c

// gfortran's own descriptor has the size of an element there, and its standard one has version 1.
enum { FLANG_VERSION = 20180515, FLANG_20_VERSION = 20240719 };
static inline bool is_from_flang(const Descriptor *given) {
  return (given->version == FLANG_VERSION || given->version == FLANG_20_VERSION) && given->vendor_codes[0];
}
size_t flang_sealed_size(size_t bytes); // of a pointer's target, with the word that DEALLOCATE checks
void flang_seal(char *address, size_t bytes);
void flang_flush_output(void);

// deep_copy.c

void deep_copy_forget(void *address);
void deep_copy_end(const View *object, bool all_to_managed, const char *site);

// transfer.c

// Copies in array element order between views of equal size, wherever they are and even if they overlap.
// Whatever the host can reach is complete on return.
int transfer(const View *to, const View *from, void *stream);
// The same, for views that are not empty and have been located.
int transfer_between(const View *to, const Place *to_place, const View *from, const Place *from_place, void *stream);
int transfer_bytes(void *to, const void *from, size_t bytes, void *stream);
int fill(const View *to, const void *value_on_host, void *stream);
int read_constant(void *to, const void *from, size_t bytes);
bool lies_within(const View *view, const Place *place); // false only if it certainly overruns one of our blocks
void note_written(const Place *place);

// A contiguous stand-in for a view.
typedef struct {
  View original, packed;
  Block *block; // null if the stand-in is in plain host memory
} StandIn;
int stand_in_begin(StandIn *stand_in, const View *view, CufcSpace space, bool copy_in, void *stream);
int stand_in_end(StandIn *stand_in, bool copy_out, void *stream);

// assign.c

typedef struct {
  void *address;
  long long extent[CUFC_MAX_RANK];
  StandIn *stand_in;
} Packed;

void assign(const View *to, const View *from, long long how, const char *site);
void pack(Packed *packed, const View *view, bool copy_in, const char *site);
void upload(Packed *packed, const View *view, CufcSpace space, const char *site);
void *stream_for(const Place *first, const Place *second);

// reduce.c

void reduce_on_host(const ReduceJob *job);

// arguments.c

typedef struct {
  char *start, *end;
} AddressRange;
static inline AddressRange hull(AddressRange a, AddressRange b) {
  return (AddressRange){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

typedef struct {
  View view;
  long long lower[CUFC_MAX_RANK];
  AddressRange footprint; // all that the launch reaches of it; null if that is not known
} Pushed;

View *push_argument(void); // for the caller to fill in
const View *pop_argument(void);
void cufc_push_lower(const long long *lower);
bool is_binding_elsewhere(void);
void wait_for_binding(void);

typedef struct Pending Pending;
Pending *take_arguments(Launch *launch); // fills in the parameters and the variant
typedef void ArgumentVisitor(const CufcArgument *argument, Pushed *item, void *context);
void visit_arguments(const CufcKernel *kernel, ArgumentVisitor *visit, void *context); // of the launch to come
void drop_arguments(const CufcKernel *kernel);
void finish_arguments(Pending *pending, const Launch *launch, bool ran);
void refresh_arguments(Launch *launch); // of a captured launch: reads module data and CONSTANT data as they now are

// launch.c

void cufc_configure(const long long *grid, const long long *block, long long shared_bytes, const char *site,
                    void *const *stream);
void cufc_launch(CufcKernelFinder *finder);
// Returns false, with nothing done, if a thread would need more than `most_stack` bytes, unless that is 0.
bool launch_loop(CufcKernelFinder *finder, const long long *bounds, const char *site, void *const *stream,
                 long long most_stack);
void cufc_launch_loop(CufcKernelFinder *finder, const long long *bounds, const char *site, void *const *stream);
bool cufc_is_configured(void);
bool cufc_prepare_c_launch(const char *site, void *const *stream, void **chosen); // false without a GPU
_Noreturn void cufc_refuse_c_launch(const char *site);
void launch_children(const Launch *parent); // in children.c
bool needs_workspace(const CufcKernel *kernel);
size_t partial_bytes(const Launch *launch); // for find_workspace
void prepare_to_run(Launch *launch);

// graph.c

extern _Atomic int captures_under_way;
bool is_captured(void *stream);
int capture_launch(Launch *launch);

// runtime/offload

// Points the view of a CUFC_MAPPED argument at its device copy, if it has one, which may cover only part of it.
typedef enum { NOT_MAPPED, MAPPED, PARTLY_MAPPED } Translated;
typedef enum { KEEP_COPY, GIVE_BACK, DISCARD, DISCARD_UNLESS_STATIC } HostUse;
void release_view(const View *view, HostUse how, const char *site); // for the host, from an offloaded loop
void borrow_view(const View *view, bool writes, const char *site);  // for the host, from OpenACC
void acc_data(const View *view, long long action, const char *name, const char *site);
void end_declared_copies(const void *freed); // of data in DECLARE, whose memory the host is about to free
void acc_attach(char *object, long long bytes, const View *target, bool attaches, const char *site);
Translated translate_argument(const CufcArgument *argument, Pushed *item, AddressRange *mapped, const char *site);
void refresh_routine_records(const Launch *launch);
typedef int RecordVisitor(const char *pointer_symbol, void *record, void *context);
int visit_routine_records(const CufcImage *image, RecordVisitor *visit, void *context); // until one fails

// runtime/mpi

void mpi_redirect(void); // does nothing unless an MPI is loaded
void mpi_note_release(const Block *block);

// profile.c

extern bool profiling;
void profile_start(void);
void *profile_begin(void *stream); // call it only if profiling; null during a capture
// A null name discards the timing, and a null source means a fill.
void profile_end(void *begun, void *stream, const char *kind, const char *name, const char *site, long long bytes);
void profile_copy(void *begun, void *stream, const void *to, const void *from, const char *site, long long bytes);
void profile_launch(const Launch *launch, bool ran);
void profile_report(void);
void *cufc_profile_nvtx(const char *name); // in ranges.c: what stands in for that function of NVTX, or null

#endif

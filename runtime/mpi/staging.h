// Lets any MPI take device buffers. Calls into the MPI's C library are redirected here, whichever language made them;
// device buffers are replaced by pinned ones, and the call goes on. No mpi.h is used: an argument is a machine word,
// and what differs between libraries is found by asking the one that is loaded.
#ifndef CUFC_MPI_STAGING_H
#define CUFC_MPI_STAGING_H

#include "runtime/core/runtime.h"

typedef uintptr_t Word;   // any argument
typedef uintptr_t Handle; // an int or a pointer, by the library

static inline void *as_pointer(Word word) { return (void *)word; } // NOLINT(performance-no-int-to-ptr)

// MPI_IN_PLACE, MPI_STATUS_IGNORE and their kin are small numbers posing as addresses.
static inline bool is_sentinel(Word address) { return address + 4096 < 8192; }

// routines.c

typedef enum {
  PLAIN, // each buffer is one block
  BROADCAST,
  GATHER,
  SCATTER,
  ALL_GATHER,
  ALL_TO_ALL,
  NEIGHBOR_GATHER,
  NEIGHBOR_TO_ALL,
  REDUCE,
  ALL_REDUCE,
  EXCLUSIVE_SCAN,
  REDUCE_SCATTER,
  REDUCE_LOCAL,
  REFUSED,
  COMPLETE, // from here on they take requests rather than buffers
  INSPECT,
  START,
  FREE,
  FINALIZE,
} Family;

static inline bool is_reduction(Family family) { return family >= REDUCE && family <= REDUCE_LOCAL; }

typedef struct {
  const char *name;
  Family family;
  const char *signature; // a letter for each argument; routines.c has the key
} Routine;

enum { MOST_ARGUMENTS = 13 };

typedef struct {
  const Routine *routine;
  bool wide; // the _c form, whose counts and displacements have 64 bits
  void *target;
  Word word[MOST_ARGUMENTS];
} Call;

Word *find_argument(Call *call, char letter); // null if there is none
int forward(const Call *call);
_Noreturn void refuse_call(const Routine *routine, const char *what);
bool find_targets(void);                    // false if no MPI is loaded
void *find_replacement(const char *symbol); // null if the symbol is to be left alone

// library.c

#define MPI_FUNCTIONS(X)                                                                                               \
  X(Info_create, Handle *)                                                                                             \
  X(Info_free, Handle *)                                                                                               \
  X(Grequest_start, int (*)(void), int (*)(void), int (*)(void), void *, Handle *)                                     \
  X(Grequest_complete, Handle)                                                                                         \
  X(Waitall, int, void *, void *)                                                                                      \
  X(Test, Handle *, int *, void *)                                                                                     \
  X(Test_cancelled, const void *, int *)                                                                               \
  X(Request_free, Handle *)                                                                                            \
  X(Request_get_status, Handle, int *, void *)                                                                         \
  X(Get_count, const void *, Handle, int *)                                                                            \
  X(Comm_rank, Handle, int *)                                                                                          \
  X(Comm_size, Handle, int *)                                                                                          \
  X(Comm_test_inter, Handle, int *)                                                                                    \
  X(Comm_create_errhandler, int (*)(void), Handle *)                                                                   \
  X(Comm_get_errhandler, Handle, Handle *)                                                                             \
  X(Comm_set_errhandler, Handle, Handle)                                                                               \
  X(Errhandler_free, Handle *)                                                                                         \
  X(Topo_test, Handle, int *)                                                                                          \
  X(Cartdim_get, Handle, int *)                                                                                        \
  X(Graph_neighbors_count, Handle, int, int *)                                                                         \
  X(Dist_graph_neighbors_count, Handle, int *, int *, int *)                                                           \
  X(Type_get_extent_x, Handle, long long *, long long *)                                                               \
  X(Type_get_true_extent_x, Handle, long long *, long long *)                                                          \
  X(Type_get_envelope, Handle, int *, int *, int *, int *)                                                             \
  X(Type_get_contents, Handle, int, int, int, int *, long long *, void *)                                              \
  X(Type_dup, Handle, Handle *)                                                                                        \
  X(Type_contiguous, int, Handle, Handle *)                                                                            \
  X(Type_vector, int, int, int, Handle, Handle *)                                                                      \
  X(Type_create_hvector, int, int, long long, Handle, Handle *)                                                        \
  X(Type_indexed, int, const int *, const int *, Handle, Handle *)                                                     \
  X(Type_create_hindexed, int, const int *, const long long *, Handle, Handle *)                                       \
  X(Type_create_indexed_block, int, int, const int *, Handle, Handle *)                                                \
  X(Type_create_hindexed_block, int, int, const long long *, Handle, Handle *)                                         \
  X(Type_create_struct, int, const int *, const long long *, const void *, Handle *)                                   \
  X(Type_create_subarray, int, const int *, const int *, const int *, int, Handle, Handle *)                           \
  X(Type_create_resized, Handle, long long, long long, Handle *)                                                       \
  X(Type_create_keyval, int (*)(Handle, int, void *, void *, void *, int *), int (*)(Handle, int, void *, void *),     \
    int *, void *)                                                                                                     \
  X(Type_get_attr, Handle, int, void *, int *)                                                                         \
  X(Type_set_attr, Handle, int, void *)                                                                                \
  X(Type_commit, Handle *)                                                                                             \
  X(Type_free, Handle *)

// Null before MPI 4.
#define NEWER_MPI_FUNCTIONS(X)                                                                                         \
  X(Get_count_c, const void *, Handle, long long *)                                                                    \
  X(Type_get_envelope_c, Handle, long long *, long long *, long long *, long long *, int *)                            \
  X(Type_get_contents_c, Handle, long long, long long, long long, long long, int *, long long *, long long *, void *)

typedef struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
  MPI_FUNCTIONS(DECLARE)
  NEWER_MPI_FUNCTIONS(DECLARE)
#undef DECLARE
  size_t handle_size, status_size;
  Handle null_request;
} Library;

extern Library mpi;

enum { MOST_STATUS_BYTES = 128 };

void study_library(void); // fills in `mpi`
Handle handle_at(const void *handles, long long index);
void set_handle(void *handles, long long index, Handle handle);
void count_neighbors(Handle communicator, int *sources, int *destinations);

// policy.c

bool is_cuda_aware(void);
bool may_go_direct(const Routine *routine);

// layout.c

enum { PIECE_RANK = 4 };

// Runs of bytes at regular distances.
typedef struct {
  long long offset, run;
  long long staged; // where it starts in the pinned buffer
  int rank;
  struct {
    long long extent, stride;
  } dimension[PIECE_RANK];
} Piece;

typedef struct {
  Piece *items;
  long long count, capacity;
} Pieces;

typedef struct {
  Handle type; // a predefined one
  long long count;
} Basic;

// Where the data of a datatype lies and what it is, both in the order in which it is sent.
typedef struct {
  Pieces pieces;
  Basic *basics;
  long long basic_count, basic_capacity;
  long long extent, width; // the distance between items, and that with the gaps closed
  Handle dense;            // a type with the same contents and no gaps; 0 if this is one, or if it would be too large
  bool has_gaps;           // or is out of order
} Layout;

// Lasts until the program frees the type. Null if that was built in a way that we cannot follow.
const Layout *layout_of(Handle type);
void add_repeated(Pieces *to, const Pieces *from, long long offset, long long count, long long stride);
void add_piece(Pieces *to, Piece piece);
long long piece_bytes(const Piece *piece);

// message.c

typedef struct {
  char *address; // the program's
  Pieces pieces;
  Block *pinned;
  bool read, written;
  bool keeps_gaps;      // the pinned copy has the layout of the original
  Handle counted_in;    // if not 0, the status says how many of this predefined type have arrived
  bool released;        // the program has deallocated it
  void *types, *places; // the arrays that replace those of an MPI_Alltoallw
} Buffer;

// The staged buffers of one operation.
typedef struct Message {
  const Routine *routine;
  Buffer buffers[2];
  Handle request;
  bool persistent, active;
  struct Message *next;
} Message;

int stage_call(Call *call);
void free_message(Message *message);

// copies.c

bool is_staged_space(CufcSpace space);
Block *take_pinned(long long bytes, const Routine *routine);
void return_pinned(Block *block);
void start_reading(const Message *message);
void start_writing(const Message *message, const void *status);
void finish_copies(const Routine *routine);
void await_default_stream(const Routine *routine); // for what a staged copy would have waited for

// requests.c

void keep_message(Message *message);
void note_direct_persistent_request(void);
int handle_requests(Call *call);

#endif

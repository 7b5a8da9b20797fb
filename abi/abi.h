// All that the compiler and the runtime share: the records by which an object file describes its kernels.
// Objects built against a released CUFC_ABI_VERSION must keep working, so records only ever grow at their end.
#ifndef CUFC_ABI_H
#define CUFC_ABI_H

#define CUFC_ABI_VERSION 1
#define CUFC_MAX_RANK 15

// Where a block of memory lives. Generated Fortran passes these numbers.
typedef enum { CUFC_HOST, CUFC_DEVICE, CUFC_MANAGED, CUFC_PINNED, CUFC_CONSTANT } CufcSpace;

// Added to the space of an allocation that replaces another. A block that is only a little too large is kept, since
// programs written for nvfortran assign short arrays to padded ones and go on using the padding.
#define CUFC_REALLOCATE 16
// Added to the space of static data that no program can expect to start as zeros.
#define CUFC_UNDEFINED 32

// Bits of the `how` argument of cufc_copy.
enum {
  CUFC_COPY_RESHAPED = 1, // the shapes may differ: fill the destination in array element order
  CUFC_COPY_CHECKED = 2,  // what would only get a warning, such as a value that is too short, is an error
};

// Device code is compiled with CUFC_VARIANT set to a sum of these. An embedded cubin holds variant 0, the CPU has all
// bits set, and the runtime compiles any other when a launch first needs it.
#define CUFC_VARIANT_ALIASED 1 // arguments overlap: nothing is __restrict__
#define CUFC_VARIANT_STRIDED 2 // an argument flagged CUFC_UNIT_STRIDE has another first stride
#define CUFC_VARIANT_WIDE 4    // an offset into an argument, or a loop's size, may pass 31 bits
#define CUFC_VARIANT_ANY 7

typedef struct {
  int x, y, z;
} CufcDim3;

typedef struct {
  long long lower, extent, stride; // the stride counts elements
} CufcDimension;

// The first parameter of every kernel.
typedef struct {
  void *partials;          // reductions: room for CUFC_MOST_PARTIALS times CufcKernel.reduction_bytes
  unsigned *arrivals;      // reductions: 0 at launch, and left so. A grid barrier uses two counters here
  volatile int *done;      // reductions into host variables: set to 1 after the results are stored; else null
  long long scratch_bytes; // what each thread may take for automatic arrays and temporaries
  long long overlaps;      // not 0: it may start before the kernel ahead in its stream has ended, and must wait
} CufcLaunchHeader;

// A loop kernel's header is followed by one of these for each mapped loop, innermost first.
typedef struct {
  long long first, step, count;
} CufcLoop;

// Launches from device code go to a queue of 8-byte words, whose first counts those that follow. A launch is: the
// index of its kernel in CufcLinkage.children, the grid, the block, the bytes of shared memory, and each argument as it
// stands in a parameter block, padded to whole words.
#define CUFC_QUEUE_WORDS (1 << 22)

#define CUFC_LOOP_THREADS 256
#define CUFC_MOST_PARTIALS 1024
#define CUFC_WORKSPACE_PREFIX 256 // from a header's `arrivals` to its `partials`

#ifndef __CUDACC_RTC__

// What stands at CufcArgument.offset in the parameter block.
typedef enum {
  CUFC_ARG_VALUE,     // `size` bytes, copied from the host
  CUFC_ARG_ADDRESS,   // a device address; null if absent
  CUFC_ARG_ARRAY,     // a device address, then a CufcDimension for each dimension; all zero if absent or unallocated
  CUFC_ARG_CONSTANT,  // `size` bytes: the value of CONSTANT data, from the runtime's host copy
  CUFC_ARG_REDUCTION, // an address for the result, then the host variable's `size` bytes. The launch waits and stores
} CufcArgumentKind;

enum {
  CUFC_WRITTEN = 1,     // the kernel may store through it
  CUFC_RESTRICTED = 2,  // __restrict__ in variants without CUFC_VARIANT_ALIASED
  CUFC_UNIT_STRIDE = 4, // see CUFC_VARIANT_STRIDED
  CUFC_STAGED = 8,      // host data that the kernel only reads: the launch passes a contiguous device copy
  CUFC_OPTIONAL = 16,   // a value or reduction that may be absent: one more byte follows, 1 if present
  CUFC_MAPPED =
      32, // if it is host data with a device copy, that copy is meant; cufc_launch_mapped makes one if need be
  CUFC_OPEN_ENDED = 64,      // an assumed-size array
  CUFC_ALWAYS_PRESENT = 128, // its copy, once made, is kept as by CUFC_PERMANENT
  CUFC_ELEMENTWISE =
      256, // the loop stays independent if it is the very same array as another with this flag and `index`
  CUFC_OWN_CLAUSE = 512,   // PRIVATE or REDUCTION names it, so CUFC_MUST_BE_PRESENT does not apply
  CUFC_MAY_OVERRUN = 1024, // a dummy, which may be declared larger than its argument; see cufc_push_footprint
  CUFC_FALSE_SIZE = 2048,  // declared x(1), but used as a longer array
  CUFC_SNAPSHOT = 4096,    // the kernel gets a copy, made at the launch
};

// What a data clause of OpenACC does: one of the first five, and any of the others. An update that is also
// CUFC_IN_REGION is undone when the region ends.
enum {
  CUFC_IN_REGION = 1,
  CUFC_ENTER_DATA = 2,
  CUFC_EXIT_DATA = 4,
  CUFC_UPDATE = 8,
  CUFC_PERMANENT = 16,
  CUFC_COPY_IN = 32,
  CUFC_COPY_OUT = 64,
  CUFC_MUST_BE_PRESENT = 128, // also for a mapped launch, like the last two
  CUFC_IF_PRESENT = 256,
  CUFC_FINALIZE = 512,
  CUFC_ZERO = 1024,
  CUFC_HAND_BACK = 2048, // nothing that the launch has copied stays on the device
  CUFC_WAIT = 4096,
  CUFC_IF_ON_STACK = 8192,
  CUFC_WHENEVER_POSSIBLE = 16384, // an offer is declined only if an array has no known size, or a result is absent
  // These two stand alone, around an assignment. If that reallocates the variable, the old memory loses its copy.
  CUFC_BEFORE_ASSIGNMENT = 32768,
  CUFC_AFTER_ASSIGNMENT = 65536,
  CUFC_SECTION_FOLLOWS = 131072, // stands alone, with an assumed-size array of which the next call names a section
  CUFC_UNKNOWN_REACH = 262144,   // of a mapped launch: nothing says how far it goes into assumed-size arrays
  // More reasons to decline with CUFC_WHENEVER_POSSIBLE: arguments overlap; a thread needs too much stack.
  CUFC_IF_APART = 524288,
  CUFC_IF_STACK_FITS = 1048576,
  CUFC_BEFORE_RESHAPING = 2097152, // stands alone, before the host reallocates what a compute region assigns to
  CUFC_HAS_REALS = 4194304,        // a reason to decline once the program watches the IEEE state
};

// Each module with device data has one. It binds variable number `index` to the current device if that is still to do
// and, if `push` is not 0, hands it to cufc_push and cufc_push_lower.
typedef void CufcModuleData(int index, int push);

typedef struct {
  const char *name; // the user's
  CufcArgumentKind kind;
  int flags, rank;
  int offset, size;       // size: of the value, or of one element
  CufcModuleData *module; // null: the launch site pushes it, in this order
  int index;
} CufcArgument;

// A parameter whose value the runtime may build into a kernel, by defining CUFC_FIXED as assignments.
typedef struct {
  const char *name;
  int offset, size; // 4 or 8 bytes
} CufcInteger;

typedef struct {
  int architecture; // 90 for sm_90
  const unsigned char *start, *end;
  int variant; // 0, or in an image without source also CUFC_VARIANT_ANY
} CufcCubin;

// Generated Fortran names a kernel by the address of a function that returns its record.
typedef struct CufcKernel *CufcKernelFinder(void);
typedef struct CufcImage *CufcImageFinder(void);

// What a file's device code needs from other files.
typedef struct {
  CufcImageFinder *const *imports; // for each procedure that it calls elsewhere; null for one in CUDA C
  int import_count;
  const char *c_start, *c_end; // the relocatable CUDA C of this executable or library: a row of fat binaries
  CufcKernelFinder *const *children;
} CufcLinkage;

#define CUFC_FAT_BINARY_MAGIC 0xba55ed50U
typedef struct {
  unsigned magic;
  unsigned short version, header_size;
  unsigned long long size;
} CufcFatBinary;

// The device code of one object file.
typedef struct CufcImage {
  int abi_version;
  const char *file;
  // CUDA C with its prelude, ended by NUL. -DCUFC_ONLY=n leaves out all kernels but the one with that number.
  // Null if nothing may be compiled at run time.
  const char *source;
  const char *const *options; // for NVRTC, ended by null
  const CufcCubin *cubins;
  int cubin_count;
  const CufcLinkage *linkage; // null only in the runtime's own
  void *state;                // the runtime's
  int may_specialize;         // all versions of a kernel will round alike
} CufcImage;

// A thread on the CPU back end.
typedef struct CufcThread {
  CufcDim3 thread, block, block_size, grid_size; // the indices count from 0
  char *static_shared, *dynamic_shared;          // each aligned to 128 bytes
  long long scratch_left;
  struct CufcFiber *fiber; // the runtime's; null outside a fiber
} CufcThread;

enum {
  CUFC_SYNCHRONIZES = 1, // threads wait for each other, so the CPU needs fibers
  CUFC_PRINTS = 2,       //
  CUFC_COOPERATIVE = 4,  // GRID_GLOBAL
  CUFC_RECURSIVE = 8,    // the stack that it needs is not known
  CUFC_LAUNCHES = 16,    // it launches kernels itself
  CUFC_INDEPENDENT = 32, // its threads share nothing, so one may do the work of several
  CUFC_ONE_THREAD = 64,  // a loop kernel with one iteration; its scratch memory is in the workspace, not on the stack
  CUFC_CHECKED = 128,    // compiled with --check
};

typedef struct CufcKernel {
  CufcImage *image;
  const char *name;   // the user's; for a loop, that of the enclosing procedure
  const char *site;   // "file:line" of its definition
  const char *symbol; // in the cubin
  int number, flags;
  const CufcArgument *arguments;
  int argument_count, parameter_bytes;
  int shared_bytes;      // static shared memory, as counted against the device's limit
  int cpu_shared_bytes;  // the size of CufcThread.static_shared
  int max_threads;       // from LAUNCH_BOUNDS; 0 if none
  CufcDim3 cluster;      // from CLUSTER_DIMS; zeros if none
  long long frame_bytes; // of fixed-size local variables, callees included
  // What to put in the header's scratch_bytes, given the other parameters and thread->block_size; null if 0.
  long long (*scratch_bytes)(CufcThread *thread, const void *parameters);

  // A loop kernel has loop_depth >= 1 and one-dimensional blocks. On the GPU a block of CUFC_LOOP_THREADS threads takes
  // tiles in a grid-stride loop. With inner = the product of all counts but the outermost, there are
  // ceil(inner * ceil(outermost / loop_unroll) / CUFC_LOOP_THREADS) tiles. On the CPU a block is one thread, which
  // takes an even share of the iterations. With reductions, either has at most CUFC_MOST_PARTIALS blocks.
  int loop_depth, loop_unroll, reduction_bytes;

  // With CUFC_SYNCHRONIZES this runs one thread. Otherwise it runs all threads of thread->block.
  void (*run_on_cpu)(CufcThread *thread, const void *parameters);
  void *state; // the runtime's
  const CufcInteger *integers;
  int integer_count;
} CufcKernel;

#endif
#endif

// What generated code needs of a GPU, as CUDA C++ for NVRTC. It follows abi.h; prelude_cpu.h offers the same names.
#define CUFC_GPU 1
#ifndef CUFC_VARIANT
#define CUFC_VARIANT 0
#endif

#define CUFC_FUNCTION static inline __device__ __attribute__((unused))
#define CUFC_ALWAYS_INLINE static __forceinline__ __device__ __attribute__((unused))
#define CUFC_TABLE static const __device__ __attribute__((unused))

#if __CUDA_ARCH__ < 700 // which gives a parameter no address, so the compiler copies it
#undef __grid_constant__
#define __grid_constant__
#endif

#if CUFC_VARIANT & CUFC_VARIANT_ALIASED
#define CUFC_RESTRICT
#else
#define CUFC_RESTRICT __restrict__
#endif

#if CUFC_VARIANT & CUFC_VARIANT_STRIDED
#define CUFC_FIRST_STRIDE(stride) (stride)
#else
#define CUFC_FIRST_STRIDE(stride) 1
#endif

#if CUFC_VARIANT & CUFC_VARIANT_WIDE
typedef long long cufc_index;
#else
typedef int cufc_index;
#endif

typedef signed char cufc_i1;
typedef short cufc_i2;
typedef int cufc_i4;
typedef long long cufc_i8;
typedef unsigned cufc_u4;
typedef unsigned long long cufc_u8;
typedef float cufc_r4;
typedef double cufc_r8;
struct cufc_r2 {
  unsigned short bits;
};
struct cufc_c4 {
  float re, im;
};
struct cufc_c8 {
  double re, im;
};

struct CufcThread {
  long long scratch_left;
  unsigned *arrivals;
  int folded_block;
};

// Where a thread is, and its block's memory

// A specialized version knows the sizes that are not 0 here, and each of its blocks stands for CUFC_FOLD of the user's.
#ifndef CUFC_FIXED
#define CUFC_FIXED
#define CUFC_BLOCK 0, 0, 0
#define CUFC_GRID 0, 0, 0
#define CUFC_FOLD 1, 1, 1
#define CUFC_LATE_RESTRICT
#else
#define CUFC_LATE_RESTRICT CUFC_RESTRICT
#endif
#define CUFC_ALONG(axis, ...) (CufcDim3{__VA_ARGS__}.axis)

CUFC_ALWAYS_INLINE int cufc_below(unsigned index, unsigned limit) {
  if (limit) __builtin_assume(index < limit);
  return limit == 1 ? 0 : index;
}

// clang-format off
#define CUFC_AXIS(axis) \
  CUFC_ALWAYS_INLINE int cufc_thread_##axis(CufcThread *) { \
    return cufc_below(threadIdx.axis, CUFC_ALONG(axis, CUFC_BLOCK)); \
  } \
  CUFC_ALWAYS_INLINE int cufc_block_##axis(CufcThread *t) { \
    return CUFC_ALONG(axis, CUFC_FOLD) > 1 ? t->folded_block : cufc_below(blockIdx.axis, CUFC_ALONG(axis, CUFC_GRID)); \
  } \
  CUFC_ALWAYS_INLINE int cufc_block_size_##axis(CufcThread *) { \
    return CUFC_ALONG(axis, CUFC_BLOCK) ? CUFC_ALONG(axis, CUFC_BLOCK) : blockDim.axis; \
  } \
  CUFC_ALWAYS_INLINE int cufc_grid_size_##axis(CufcThread *) { \
    return CUFC_ALONG(axis, CUFC_GRID) ? CUFC_ALONG(axis, CUFC_GRID) : gridDim.axis; \
  }
// clang-format on
CUFC_AXIS(x)
CUFC_AXIS(y)
CUFC_AXIS(z)

extern __shared__ __align__(16) char cufc_dynamic_area[];
CUFC_ALWAYS_INLINE char *cufc_dynamic_shared(CufcThread *) { return cufc_dynamic_area; }
#define CUFC_SHARED_DECLARE(type, name) static __shared__ __align__(16) __attribute__((unused)) type name;
#define CUFC_SHARED(t, type, name, offset) (name)

// Output and failure

#define cufc_printf printf

struct CufcFailure {
  int taken, length;
  char text[1024];
};

// The first thread to fail gets to speak. The others end here, or each would print the same line.
CUFC_FUNCTION CufcFailure *cufc_begin_failure() {
  static CufcFailure failure;
  if (atomicExch(&failure.taken, 1)) asm volatile("exit;");
  return &failure;
}

CUFC_FUNCTION __noinline__ void cufc_say(CufcFailure *failure, const char *text) {
  while (*text && failure->length < (int)sizeof failure->text - 2) failure->text[failure->length++] = *text++;
}

CUFC_FUNCTION __noinline__ void cufc_say_number(CufcFailure *failure, long long number) {
  char digits[21], *first = digits + 20;
  cufc_u8 rest = number < 0 ? 0 - (cufc_u8)number : number;
  *first = 0;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (number < 0) *--first = '-';
  cufc_say(failure, first);
}

// The driver prints a failed assertion, for which it wants the file and the line apart.
CUFC_FUNCTION __noinline__ void cufc_end_failure(CufcFailure *failure, const char *site) {
  char *file = failure->text + ++failure->length, *colon = 0;
  unsigned line = 0;
  cufc_say(failure, site);
  for (char *c = file; *c; c++) {
    if (*c == ':') colon = c;
    line = *c == ':' ? 0 : 10 * line + (*c - '0');
  }
  if (colon) *colon = 0;
  __threadfence_system();
  __assertfail(failure->text, file, colon ? line : 0, "device code (indices from 0)", 1);
}

CUFC_FUNCTION __noinline__ void cufc_report(const char *site, const char *message) {
  CufcFailure *failure = cufc_begin_failure();
  cufc_say(failure, message);
  cufc_end_failure(failure, site);
}

CUFC_FUNCTION __noinline__ void cufc_report_bounds(const char *site, const char *name, int dimension, long long index,
                                                   long long lower, long long upper) {
  CufcFailure *failure = cufc_begin_failure();
  cufc_say(failure, "subscript ");
  cufc_say_number(failure, dimension);
  cufc_say(failure, " of '");
  cufc_say(failure, name);
  cufc_say(failure, "' is ");
  cufc_say_number(failure, index);
  cufc_say(failure, ", outside its bounds ");
  cufc_say_number(failure, lower);
  cufc_say(failure, ":");
  cufc_say_number(failure, upper);
  cufc_end_failure(failure, site);
}

// These two keep `t` from the calls above, so that it can stay in registers.
CUFC_ALWAYS_INLINE void cufc_fail(CufcThread *, const char *site, const char *message) {
  cufc_report(site, message);
  __trap();
}

CUFC_ALWAYS_INLINE void cufc_fail_bounds(CufcThread *, const char *site, const char *name, int dimension,
                                         long long index, long long lower, long long upper) {
  cufc_report_bounds(site, name, dimension, index, lower, upper);
  __trap();
}

// Stands for what this GPU lacks, so that the rest of the file still runs on it. The compiler warns of each use too;
// see src/driver/architecture.c. The runtime names the kernel and its line.
#define CUFC_LACKS(t, feature, capability)                                                                             \
  (cufc_fail(t, "cufc", feature " needs a GPU of compute capability " capability), 0)

// Stack memory to the end of the C block. NVRTC has no alloca, but PTX has. A specialized version that knows a bound
// declares plain arrays instead, which can live in registers. A kernel that has just one thread takes it from its
// workspace, which has no limit, and says so by a value that no block has.
#define CUFC_LONE_THREAD (-1)
struct CufcScratch {
  CufcThread *thread;
  long long charged;
  cufc_u8 saved;
  void *address;

  __forceinline__ __device__ CufcScratch(CufcThread *t, long long bytes, const char *site) : thread(t) {
    if (bytes > (t->scratch_left & -16))
      cufc_fail(t, site,
                "no room for an automatic array or temporary: set CUFC_SCRATCH_BYTES to the bytes a thread needs");
    charged = bytes > 0 ? (bytes + 15) & -16 : 0;
    t->scratch_left -= charged;
    address = (char *)t->arrivals + CUFC_WORKSPACE_PREFIX + (t->scratch_left & -16);
    if (t->folded_block == CUFC_LONE_THREAD) return;
#if __CUDA_ARCH__ < 520
    cufc_fail(t, site, "an automatic array or temporary needs a GPU of compute capability 5.2");
#elif !defined(CUFC_FIXED_SCRATCH)
    asm volatile("stacksave.u64 %0;" : "=l"(saved) : : "memory");
    asm volatile("alloca.u64 %0, %1, 16;\n\tcvta.local.u64 %0, %0;" : "=l"(address) : "l"(charged) : "memory");
#endif
  }

  __forceinline__ __device__ ~CufcScratch() {
#if __CUDA_ARCH__ >= 520 && !defined(CUFC_FIXED_SCRATCH)
    if (thread->folded_block != CUFC_LONE_THREAD) asm volatile("stackrestore.u64 %0;" : : "l"(saved) : "memory");
#endif
    thread->scratch_left += charged;
  }
};
#ifdef CUFC_FIXED_SCRATCH
#define CUFC_SCRATCH(t, name, bytes, site)                                                                             \
  CufcScratch name##_scratch(t, bytes, site);                                                                          \
  __align__(16) char name##_room[CUFC_FIXED_SCRATCH];                                                                  \
  void *name = name##_room
#else
#define CUFC_SCRATCH(t, name, bytes, site)                                                                             \
  CufcScratch name##_scratch(t, bytes, site);                                                                          \
  void *name = name##_scratch.address
#endif

// Barriers and fences

#define cufc_yield(t) ((void)0)
#define cufc_converge(t) ((void)0)
#define cufc_syncthreads(t) __syncthreads()
#define cufc_syncthreads_and(t, predicate) ((int)(__syncthreads_and(predicate) != 0))
#define cufc_syncthreads_or(t, predicate) ((int)(__syncthreads_or(predicate) != 0))
#define cufc_syncthreads_count(t, predicate) __syncthreads_count(predicate)
#define cufc_threadfence __threadfence
#define cufc_threadfence_block __threadfence_block
#define cufc_threadfence_system __threadfence_system

// arrivals[0] counts the threads that wait or have returned. arrivals[1] is twice the number that have returned, plus
// a bit that flips to open the barrier. The last thread to return clears both.
CUFC_FUNCTION void cufc_arrive_at_grid(unsigned *arrivals, unsigned threads) {
  unsigned all = gridDim.x * gridDim.y * gridDim.z * blockDim.x * blockDim.y * blockDim.z;
  __threadfence();
  if (atomicAdd(arrivals, threads) + threads != all) return;
  __threadfence();
  unsigned state = *(volatile unsigned *)(arrivals + 1), returned = state / 2;
  atomicExch(arrivals, returned == all ? 0 : returned);
  __threadfence();
  atomicExch(arrivals + 1, returned == all ? 0 : state ^ 1);
}

CUFC_FUNCTION void cufc_sync_grid(CufcThread *t) {
  volatile unsigned *state = t->arrivals + 1;
  unsigned live = __syncthreads_count(1);
  // The first thread stands for a whole block. Once some have returned it may be one of them, so each stands for
  // itself.
  bool whole = live == blockDim.x * blockDim.y * blockDim.z;
  if (!whole || (threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
    unsigned phase = *state & 1;
    cufc_arrive_at_grid(t->arrivals, whole ? live : 1);
    while ((*state & 1) == phase) continue;
    __threadfence();
  }
  __syncthreads();
}

// Each thread of a cooperative kernel calls this last, so that cufc_sync_grid stops waiting for it.
CUFC_FUNCTION void cufc_leave_grid(CufcThread *t) {
  unsigned together = __activemask(), lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  __syncwarp(together);
  if (lane != __ffs(together) - 1) return;
  atomicAdd(t->arrivals + 1, 2 * __popc(together));
  cufc_arrive_at_grid(t->arrivals, __popc(together));
}

// Clusters

#if __CUDA_ARCH__ < 900

#define cufc_sync_cluster(t) CUFC_LACKS(t, "a cluster of blocks", "9.0")
#define cufc_cluster_rank cufc_sync_cluster
#define cufc_cluster_size cufc_sync_cluster
#define cufc_cluster_map(t, address, rank) (cufc_sync_cluster(t), (void *)0)

#else

CUFC_ALWAYS_INLINE void cufc_sync_cluster(CufcThread *) {
  asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" : : : "memory");
}

CUFC_ALWAYS_INLINE int cufc_cluster_rank(CufcThread *) {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

CUFC_ALWAYS_INLINE int cufc_cluster_size(CufcThread *) {
  int size;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  return size;
}

CUFC_ALWAYS_INLINE void *cufc_cluster_map(CufcThread *, void *address, int rank) {
  void *mapped;
  asm("mapa.u64 %0, %1, %2;" : "=l"(mapped) : "l"(address), "r"(rank));
  return mapped;
}

#endif

// Warps

#define cufc_syncwarp(t, mask) __syncwarp(mask)
#define cufc_activemask(t) ((int)__activemask())
#define cufc_ballot_sync(t, mask, predicate) ((int)__ballot_sync(mask, predicate))
#define cufc_all_sync(t, mask, predicate) ((int)(__all_sync(mask, predicate) != 0))
#define cufc_any_sync(t, mask, predicate) ((int)(__any_sync(mask, predicate) != 0))

// These are functions so that the predicate, which may branch, is known before the active lanes are read.
CUFC_ALWAYS_INLINE int cufc_ballot(CufcThread *, int predicate) { return __ballot_sync(__activemask(), predicate); }
CUFC_ALWAYS_INLINE int cufc_allthreads(CufcThread *, int predicate) {
  return __all_sync(__activemask(), predicate) != 0;
}
CUFC_ALWAYS_INLINE int cufc_anythread(CufcThread *, int predicate) {
  return __any_sync(__activemask(), predicate) != 0;
}

#if __CUDA_ARCH__ < 700
#define CUFC_MATCH(t, call) CUFC_LACKS(t, "a warp match", "7.0")
#else
#define CUFC_MATCH(t, call) call
#endif

#define CUFC_SHUFFLE(name, K)                                                                                          \
  CUFC_ALWAYS_INLINE cufc_##K cufc_##name##_##K(CufcThread *, cufc_##K x, int n, int width) {                          \
    return __##name##_sync(__activemask(), x, n, width);                                                               \
  }
#define CUFC_LOAD(name, K)                                                                                             \
  CUFC_ALWAYS_INLINE cufc_##K cufc_##name##_##K(const cufc_##K *p) { return __##name(p); }
#define CUFC_STORE(name, K)                                                                                            \
  CUFC_ALWAYS_INLINE void cufc_##name##_##K(cufc_##K *p, cufc_##K x) { __##name(p, x); }

// clang-format off
#define CUFC_WORD(K) \
  CUFC_ALWAYS_INLINE cufc_##K cufc_shfl_##K(CufcThread *, cufc_##K x, int lane, int width) { \
    cufc_##K theirs = __shfl_sync(__activemask(), x, lane - 1u, width); \
    return lane - 1u < (unsigned)width ? theirs : x; \
  } \
  CUFC_SHUFFLE(shfl_xor, K) CUFC_SHUFFLE(shfl_up, K) CUFC_SHUFFLE(shfl_down, K) \
  CUFC_ALWAYS_INLINE int cufc_match_any_sync_##K(CufcThread *t, int mask, cufc_##K x) { \
    return CUFC_MATCH(t, __match_any_sync(mask, x)); \
  } \
  CUFC_ALWAYS_INLINE int cufc_match_all_sync_##K(CufcThread *t, int mask, cufc_##K x, int *same) { \
    return CUFC_MATCH(t, __match_all_sync(mask, x, same)); \
  } \
  CUFC_LOAD(ldg, K) CUFC_LOAD(ldca, K) CUFC_LOAD(ldcg, K) CUFC_LOAD(ldcs, K) CUFC_LOAD(ldlu, K) CUFC_LOAD(ldcv, K) \
  CUFC_STORE(stwb, K) CUFC_STORE(stcg, K) CUFC_STORE(stcs, K) CUFC_STORE(stwt, K)
CUFC_WORD(i4) CUFC_WORD(i8) CUFC_WORD(r4) CUFC_WORD(r8)

// The atomic operations that the hardware has. prelude_math.h builds the others on these.

#define CUFC_ATOMIC(name, K, operation, As) \
  CUFC_ALWAYS_INLINE cufc_##K cufc_atomic##name##_##K(cufc_##K *p, cufc_##K x) { return operation((As *)p, (As)x); }
#define CUFC_INTEGER_ATOMICS(K, Unsigned) \
  CUFC_ATOMIC(add, K, atomicAdd, Unsigned) CUFC_ATOMIC(exch, K, atomicExch, Unsigned) \
  CUFC_ATOMIC(max, K, atomicMax, cufc_##K) CUFC_ATOMIC(min, K, atomicMin, cufc_##K) \
  CUFC_ATOMIC(and, K, atomicAnd, Unsigned) CUFC_ATOMIC(or, K, atomicOr, Unsigned) \
  CUFC_ATOMIC(xor, K, atomicXor, Unsigned) \
  CUFC_ALWAYS_INLINE cufc_##K cufc_atomiccas_##K(cufc_##K *p, cufc_##K expected, cufc_##K x) { \
    return atomicCAS((Unsigned *)p, (Unsigned)expected, (Unsigned)x); \
  }
CUFC_INTEGER_ATOMICS(i4, cufc_u4) CUFC_INTEGER_ATOMICS(i8, cufc_u8)
CUFC_ATOMIC(add, r4, atomicAdd, float)
#if __CUDA_ARCH__ < 600
CUFC_FUNCTION double cufc_atomicadd_r8(double *p, double x) {
  cufc_i8 seen = __double_as_longlong(*p), expected;
  do {
    expected = seen;
    seen = cufc_atomiccas_i8((cufc_i8 *)p, expected, __double_as_longlong(__longlong_as_double(expected) + x));
  } while (seen != expected);
  return __longlong_as_double(seen);
}
#else
CUFC_ATOMIC(add, r8, atomicAdd, double)
#endif
CUFC_ATOMIC(inc, i4, atomicInc, cufc_u4) CUFC_ATOMIC(dec, i4, atomicDec, cufc_u4)

// Arithmetic that CUDA C has under another name

#define CUFC_SAME_1(name, Result, T, function) CUFC_ALWAYS_INLINE Result cufc_##name(T x) { return function(x); }
#define CUFC_SAME_2(name, T, function) CUFC_ALWAYS_INLINE T cufc_##name(T x, T y) { return function(x, y); }
#define CUFC_SAME_3(name, T, function) CUFC_ALWAYS_INLINE T cufc_##name(T x, T y, T z) { return function(x, y, z); }
#define CUFC_FAST(name) CUFC_SAME_1(name##_r4, float, float, __##name)
CUFC_FAST(cosf) CUFC_FAST(sinf) CUFC_FAST(tanf) CUFC_FAST(expf) CUFC_FAST(exp10f)
CUFC_FAST(logf) CUFC_FAST(log2f) CUFC_FAST(log10f) CUFC_FAST(saturatef)
CUFC_SAME_2(powf_r4, float, __powf) CUFC_SAME_2(fdividef_r4, float, __fdividef)

#ifdef CUFC_NO_FMA
#define CUFC_FUSED(f) x * y + z
#else
#define CUFC_FUSED(f) fma##f(x, y, z)
#endif
#define CUFC_NATIVE(K, f) \
  CUFC_ALWAYS_INLINE cufc_##K cufc_fused_##K(cufc_##K x, cufc_##K y, cufc_##K z) { return CUFC_FUSED(f); } \
  CUFC_SAME_1(rsqrt_##K, cufc_##K, cufc_##K, rsqrt##f) CUFC_SAME_1(erfc_scaled_##K, cufc_##K, cufc_##K, erfcx##f) \
  CUFC_SAME_1(sinpi_##K, cufc_##K, cufc_##K, sinpi##f) CUFC_SAME_1(cospi_##K, cufc_##K, cufc_##K, cospi##f) \
  CUFC_SAME_2(max_##K, cufc_##K, fmax##f) CUFC_SAME_2(min_##K, cufc_##K, fmin##f) \
  CUFC_SAME_1(whole_##K, cufc_i8, cufc_##K, (cufc_i8)) \
  CUFC_ALWAYS_INLINE void cufc_sincospi_##K(cufc_##K x, cufc_##K *s, cufc_##K *c) { sincospi##f(x, s, c); }
CUFC_NATIVE(r4, f) CUFC_NATIVE(r8, )

#define CUFC_ROUNDED(to) \
  CUFC_SAME_2(fadd_##to##_r4, float, __fadd_##to) CUFC_SAME_2(dadd_##to##_r8, double, __dadd_##to) \
  CUFC_SAME_2(fmul_##to##_r4, float, __fmul_##to) CUFC_SAME_2(dmul_##to##_r8, double, __dmul_##to) \
  CUFC_SAME_2(fdiv_##to##_r4, float, __fdiv_##to) CUFC_SAME_2(ddiv_##to##_r8, double, __ddiv_##to) \
  CUFC_SAME_3(fmaf_##to##_r4, float, __fmaf_##to) CUFC_SAME_3(fma_##to##_r8, double, __fma_##to) \
  CUFC_SAME_1(fsqrt_##to##_r4, float, float, __fsqrt_##to) CUFC_SAME_1(dsqrt_##to##_r8, double, double, __dsqrt_##to) \
  CUFC_SAME_1(float2int_##to##_r4, int, float, __float2int_##to) \
  CUFC_SAME_1(double2int_##to##_r8, int, double, __double2int_##to)
CUFC_ROUNDED(rn) CUFC_ROUNDED(rz) CUFC_ROUNDED(ru) CUFC_ROUNDED(rd)

CUFC_SAME_1(popcnt_i4, int, cufc_i4, __popc) CUFC_SAME_1(popcnt_i8, int, cufc_i8, __popcll)
CUFC_SAME_1(leadz_i4, int, cufc_i4, __clz) CUFC_SAME_1(leadz_i8, int, cufc_i8, __clzll)
CUFC_SAME_1(ffs_i4, int, cufc_i4, __ffs) CUFC_SAME_1(ffs_i8, int, cufc_i8, __ffsll)
CUFC_SAME_1(brev_i4, cufc_i4, cufc_i4, __brev) CUFC_SAME_1(brev_i8, cufc_i8, cufc_i8, __brevll)
CUFC_SAME_2(mulhi_i4, cufc_i4, __mulhi) CUFC_SAME_2(mulhi_i8, cufc_i8, __mul64hi)
CUFC_SAME_2(umulhi_i4, cufc_i4, __umulhi) CUFC_SAME_2(umulhi_i8, cufc_i8, __umul64hi)
CUFC_SAME_2(mul24, int, __mul24) CUFC_SAME_2(umul24, int, __umul24)
CUFC_SAME_1(float_as_int_r4, int, float, __float_as_int) CUFC_SAME_1(int_as_float, float, int, __int_as_float)
CUFC_SAME_1(double_as_longlong_r8, cufc_i8, double, __double_as_longlong)
CUFC_SAME_1(longlong_as_double_i8, double, cufc_i8, __longlong_as_double)
    // clang-format on

    CUFC_ALWAYS_INLINE float cufc_from_half(cufc_r2 half) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(half.bits));
  return x;
}

CUFC_ALWAYS_INLINE cufc_r2 cufc_to_half_r4(float x) {
  cufc_r2 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
  return half;
}

CUFC_ALWAYS_INLINE cufc_r2 cufc_to_half_r8(double x) {
  cufc_r2 half;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half.bits) : "d"(x));
  return half;
}

CUFC_ALWAYS_INLINE cufc_i8 cufc_clock64() { return clock64(); }
CUFC_ALWAYS_INLINE void cufc_copy_bytes(void *to, const void *from, long long bytes) { memcpy(to, from, bytes); }

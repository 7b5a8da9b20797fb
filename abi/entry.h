// How a kernel starts, and how a loop kernel shares out its iterations and finishes its reductions. Generated entries
// use these macros with the variables `header`, `counts`, `total` and `other`; the macros supply `t` and `at`.

#define cufc_first_stride(stride) CUFC_FIRST_STRIDE(stride)
#define cufc_c_text(text) ((const char *)(text))

CUFC_ALWAYS_INLINE cufc_i8 cufc_subscript(CufcThread *t, const char *site, const char *name, int dimension,
                                          cufc_i8 index, cufc_i8 lower, cufc_i8 upper) {
  if (index < lower || index > upper) cufc_fail_bounds(t, site, name, dimension, index, lower, upper);
  return index;
}

#define CUFC_SQUARES(K)                                                                                                \
  CUFC_ALWAYS_INLINE cufc_##K cufc_add_square_##K(cufc_##K x, cufc_##K z) { return cufc_fused_##K(x, x, z); }          \
  CUFC_ALWAYS_INLINE cufc_##K cufc_subtract_square_##K(cufc_##K x, cufc_##K z) { return cufc_fused_##K(-x, x, z); }
CUFC_SQUARES(r4)
CUFC_SQUARES(r8)

#if CUFC_GPU

// The assembler may move a load of read-only data above the wait, but not above an exit that depends on a later clock.
CUFC_ALWAYS_INLINE void cufc_await_turn(long long overlaps) {
#if __CUDA_ARCH__ >= 900
  if (!overlaps) return;
  asm volatile("griddepcontrol.wait;" : : : "memory");
  if (clock64() == -overlaps) asm volatile("exit;");
#endif
}

#define CUFC_IN_PLACE const __grid_constant__
#define CUFC_ENTER                                                                                                     \
  cufc_await_turn(header.overlaps);                                                                                    \
  CUFC_FIXED                                                                                                           \
  CufcThread thread = {header.scratch_bytes, header.arrivals};                                                         \
  CufcThread *t = &thread
#define CUFC_ENTER_FIBER CUFC_ENTER
#define CUFC_ROLLED _Pragma("unroll 1")
#define CUFC_ENTER_ALONE                                                                                               \
  CUFC_ENTER;                                                                                                          \
  t->folded_block = CUFC_LONE_THREAD

#define CUFC_FOLDS (CUFC_ALONG(x, CUFC_FOLD) * CUFC_ALONG(y, CUFC_FOLD) * CUFC_ALONG(z, CUFC_FOLD))
#define CUFC_FOLDED(x_, y_, z_) (CUFC_ALONG(x, CUFC_FOLD) > 1 ? (x_) : CUFC_ALONG(y, CUFC_FOLD) > 1 ? (y_) : (z_))

// Where all passes get through the kernel's guards, the compiler can drop those and issue the passes' loads together.
#define CUFC_EACH_THREAD(probe, ...)                                                                                   \
  if constexpr (CUFC_FOLDS == 1) {                                                                                     \
    __VA_ARGS__;                                                                                                       \
  } else {                                                                                                             \
    constexpr int blocks = CUFC_FOLDED(CUFC_ALONG(x, CUFC_GRID), CUFC_ALONG(y, CUFC_GRID), CUFC_ALONG(z, CUFC_GRID));  \
    int first = CUFC_FOLDS * CUFC_FOLDED(blockIdx.x, blockIdx.y, blockIdx.z);                                          \
    int passes = blocks % CUFC_FOLDS ? min(blocks - first, CUFC_FOLDS) : CUFC_FOLDS;                                   \
    if (passes < CUFC_FOLDS) goto one_by_one;                                                                          \
    _Pragma("unroll") for (int pass = 0; pass < CUFC_FOLDS; pass++) {                                                  \
      t->folded_block = first + pass;                                                                                  \
      if (!probe) goto one_by_one;                                                                                     \
    }                                                                                                                  \
    _Pragma("unroll") for (int pass = 0; pass < CUFC_FOLDS; pass++) {                                                  \
      t->folded_block = first + pass;                                                                                  \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
    return;                                                                                                            \
  one_by_one:                                                                                                          \
    _Pragma("unroll 1") for (int pass = 0; pass < passes; pass++) {                                                    \
      t->folded_block = first + pass;                                                                                  \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
  }
#define CUFC_WHOLE_BLOCK(call, ...) CUFC_EACH_THREAD(__VA_ARGS__)
#define cufc_heap_allocate(bytes) malloc(bytes)
#define cufc_heap_free(address) free(address)

// For loops whose iterations each take a warp.
#define cufc_lane_count() 32
#define cufc_join_lanes() __syncwarp()
CUFC_ALWAYS_INLINE void cufc_copy_from_lane(void *to, const void *from, long long bytes, int lane) {
  int words[4] = {0};
  cufc_copy_bytes(words, from, bytes);
  _Pragma("unroll") for (int i = 0; 4 * i < bytes; i++) words[i] = __shfl_sync(~0U, words[i], lane);
  cufc_copy_bytes(to, words, bytes);
}

#if CUFC_VARIANT & CUFC_VARIANT_WIDE
typedef unsigned long long cufc_position;
#else
typedef unsigned cufc_position;
#endif

// In a single loop a thread's iterations lie a block apart, and only the last tile has guards.
#define CUFC_SINGLE_LOOP(unroll, ...)                                                                                  \
  for (cufc_i8 tile = blockIdx.x * (cufc_i8)(CUFC_LOOP_THREADS * unroll); tile < counts[0];                            \
       tile += gridDim.x * (cufc_i8)(CUFC_LOOP_THREADS * unroll)) {                                                    \
    if (unroll > 1 && tile + CUFC_LOOP_THREADS * unroll <= counts[0]) {                                                \
      _Pragma("unroll") for (int pass = 0; pass < unroll; pass++) {                                                    \
        at[0] = tile + threadIdx.x + pass * CUFC_LOOP_THREADS;                                                         \
        __VA_ARGS__;                                                                                                   \
      }                                                                                                                \
    } else {                                                                                                           \
      _Pragma("unroll 1") for (int pass = 0; pass < unroll; pass++) {                                                  \
        at[0] = tile + threadIdx.x + pass * CUFC_LOOP_THREADS;                                                         \
        if (at[0] < counts[0]) __VA_ARGS__;                                                                            \
      }                                                                                                                \
    }                                                                                                                  \
  }

#define CUFC_KNOWN_THREADS ((CUFC_ALONG(x, CUFC_GRID) + CUFC_FOLDS - 1LL) / CUFC_FOLDS * CUFC_LOOP_THREADS)

// In a nest all loops are collapsed, and a thread's iterations are neighbours along the outermost.
#define CUFC_NEST(depth, unroll, ...)                                                                                  \
  cufc_position places = (cufc_position)((counts[depth - 1] + unroll - 1) / unroll);                                   \
  _Pragma("unroll") for (int level = 0; level < depth - 1; level++) places *= (cufc_position)counts[level];            \
  for (cufc_position place = blockIdx.x * (cufc_position)CUFC_LOOP_THREADS + threadIdx.x; place < places;              \
       place += gridDim.x * (cufc_position)CUFC_LOOP_THREADS) {                                                        \
    cufc_position rest = place;                                                                                        \
    _Pragma("unroll") for (int level = 0; level < depth - 1; level++) {                                                \
      at[level] = (cufc_index)(rest % (cufc_position)counts[level]);                                                   \
      rest /= (cufc_position)counts[level];                                                                            \
    }                                                                                                                  \
    cufc_index first = (cufc_index)rest * unroll;                                                                      \
    if (unroll == 1 || first <= (cufc_index)counts[depth - 1] - unroll) {                                              \
      _Pragma("unroll") for (int pass = 0; pass < unroll; pass++) {                                                    \
        at[depth - 1] = first + pass;                                                                                  \
        __VA_ARGS__;                                                                                                   \
      }                                                                                                                \
    } else {                                                                                                           \
      _Pragma("unroll 1") for (at[depth - 1] = first; at[depth - 1] < counts[depth - 1]; at[depth - 1]++) __VA_ARGS__; \
    }                                                                                                                  \
    if (CUFC_KNOWN_THREADS && CUFC_KNOWN_THREADS >= places) break;                                                     \
  }

#define CUFC_EACH_ITERATION(depth, unroll, is_parallel, Counter, ...)                                                  \
  cufc_i8 at[depth];                                                                                                   \
  if (depth == 1) {                                                                                                    \
    CUFC_SINGLE_LOOP((unroll * CUFC_FOLDS), __VA_ARGS__)                                                               \
  } else {                                                                                                             \
    CUFC_NEST(depth, (unroll * CUFC_FOLDS), __VA_ARGS__)                                                               \
  }

// An accumulator's size is a multiple of 8, so it moves as whole words.
#define CUFC_MOVE_WORDS(Total, source)                                                                                 \
  _Pragma("unroll") for (int word = 0; word < (int)sizeof(Total) / 8; word++) {                                        \
    cufc_i8 bits;                                                                                                      \
    cufc_copy_bytes(&bits, (char *)&total + 8 * word, 8);                                                              \
    bits = source;                                                                                                     \
    cufc_copy_bytes((char *)&other + 8 * word, &bits, 8);                                                              \
  }

// Leaves the block's result in thread 0.
#define CUFC_REDUCE_BLOCK(Total, combine)                                                                              \
  for (int gap = 16; gap; gap /= 2) {                                                                                  \
    CUFC_MOVE_WORDS(Total, __shfl_down_sync(~0U, bits, gap))                                                           \
    combine;                                                                                                           \
  }                                                                                                                    \
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = total;                                                        \
  __syncthreads();                                                                                                     \
  for (int warp = 1; threadIdx.x == 0 && warp < CUFC_LOOP_THREADS / 32; warp++) {                                      \
    other = of_warp[warp];                                                                                             \
    combine;                                                                                                           \
  }

// The last block to finish combines the results of all in a fixed order, so a run repeats to the bit.
#define CUFC_REDUCE(Total, start, combine, finish)                                                                     \
  __shared__ Total of_warp[CUFC_LOOP_THREADS / 32];                                                                    \
  CUFC_REDUCE_BLOCK(Total, combine)                                                                                    \
  bool last = false;                                                                                                   \
  if (threadIdx.x == 0) {                                                                                              \
    ((Total *)header.partials)[blockIdx.x] = total;                                                                    \
    __threadfence();                                                                                                   \
    last = atomicInc(header.arrivals, gridDim.x - 1) == gridDim.x - 1;                                                 \
  }                                                                                                                    \
  if (!__syncthreads_or(last)) return;                                                                                 \
  __threadfence();                                                                                                     \
  start;                                                                                                               \
  for (unsigned part = threadIdx.x; part < gridDim.x; part += CUFC_LOOP_THREADS) {                                     \
    CUFC_MOVE_WORDS(Total, ((volatile cufc_i8 *)((Total *)header.partials + part))[word])                              \
    combine;                                                                                                           \
  }                                                                                                                    \
  CUFC_REDUCE_BLOCK(Total, combine)                                                                                    \
  if (threadIdx.x != 0) return;                                                                                        \
  finish;                                                                                                              \
  if (!header.done) return;                                                                                            \
  __threadfence_system();                                                                                              \
  *header.done = 1

#else

#define CUFC_END_OF(Type, member) (__builtin_offsetof(Type, member) + sizeof(((Type *)0)->member))
#define CUFC_INTEGER(Type, member)                                                                                     \
  { #member, __builtin_offsetof(Type, member), sizeof(((Type *)0)->member) }
// Without fibers the thread is a local copy, which no store through a pointer can seem to change.
#define CUFC_ENTER                                                                                                     \
  CufcThread thread = *given;                                                                                          \
  CufcThread *t = &thread
#define CUFC_ENTER_FIBER CufcThread *t = given
#define CUFC_ENTER_ALONE CUFC_ENTER
#define CUFC_ROLLED
#define CUFC_EACH_THREAD(probe, ...)                                                                                   \
  for (t->thread.z = 0; t->thread.z < t->block_size.z; t->thread.z++)                                                  \
    for (t->thread.y = 0; t->thread.y < t->block_size.y; t->thread.y++)                                                \
      for (t->thread.x = 0; given->thread = t->thread, t->thread.x < t->block_size.x; t->thread.x++) __VA_ARGS__
// A fault in vectorized code cannot be laid at one thread's door.
#define CUFC_WHOLE_BLOCK(call, ...) (given->thread.x = -1, call)
#define cufc_become(t, x, y, z) ((t)->thread = (CufcDim3){x, y, z})
#define CUFC_PARALLEL_0
#define CUFC_PARALLEL_1 _Pragma("GCC ivdep")

// to - from, cut off where a thread's number could no longer be added.
CUFC_ALWAYS_INLINE cufc_i8 cufc_distance(cufc_i8 from, cufc_i8 to) {
  cufc_i8 distance;
  if (__builtin_sub_overflow(to, from, &distance)) distance = to > from ? __INT_MAX__ : -__INT_MAX__;
  return cufc_min_i8(distance, __INT_MAX__);
}

#define cufc_heap_allocate(bytes) __builtin_malloc(bytes)
#define cufc_heap_free(address) __builtin_free(address)

#define cufc_lane_count() 1
#define cufc_join_lanes() (void)0
#define cufc_copy_from_lane(to, from, bytes, lane) (void)cufc_copy_bytes(to, from, bytes)

// A block takes a run of consecutive iterations, row by row.
#define CUFC_EACH_ITERATION(depth, unroll, is_parallel, Counter, ...)                                                  \
  cufc_i8 at[depth];                                                                                                   \
  cufc_i8 places = 1;                                                                                                  \
  for (int level = 0; level < depth; level++) places *= counts[level];                                                 \
  cufc_i8 share = places / t->grid_size.x, extra = places % t->grid_size.x;                                            \
  cufc_i8 rest = share * t->block.x + cufc_min_i8(t->block.x, extra), left = share + (t->block.x < extra);             \
  for (int level = 0; level < depth; level++) {                                                                        \
    at[level] = level < depth - 1 ? rest % counts[level] : rest;                                                       \
    rest /= counts[level];                                                                                             \
  }                                                                                                                    \
  while (left) {                                                                                                       \
    cufc_i8 row_end = cufc_min_i8(counts[0], at[0] + left);                                                            \
    left -= row_end - at[0];                                                                                           \
    CUFC_PARALLEL_##is_parallel for (Counter next = at[0], stop = row_end; next != stop; next++) at[0] = next,         \
                                                                                                 __VA_ARGS__;          \
    at[0] = 0;                                                                                                         \
    for (int level = 1; level < depth && ++at[level] == counts[level]; level++) at[level] = 0;                         \
  }

#define CUFC_REDUCE(Total, start, combine, finish)                                                                     \
  ((Total *)header.partials)[t->block.x] = total;                                                                      \
  if (__atomic_add_fetch(header.arrivals, 1, __ATOMIC_ACQ_REL) < (unsigned)t->grid_size.x) return;                     \
  *header.arrivals = 0;                                                                                                \
  start;                                                                                                               \
  for (int part = 0; part < t->grid_size.x; part++) {                                                                  \
    other = ((Total *)header.partials)[part];                                                                          \
    combine;                                                                                                           \
  }                                                                                                                    \
  finish;                                                                                                              \
  if (header.done) *header.done = 1

#endif

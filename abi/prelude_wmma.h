// The functions behind the WMMA module, for both targets. Only code that calls them is given this file.
// clang-format off

#if CUFC_GPU

// A fragment is N registers. In an instruction's text they are numbered from the given operand.
#define CUFC_EACH_1(c, x) c(x[0])
#define CUFC_EACH_2(c, x) c(x[0]), c(x[1])
#define CUFC_EACH_4(c, x) c(x[0]), c(x[1]), c(x[2]), c(x[3])
#define CUFC_EACH_8(c, x) CUFC_EACH_4(c, x), c(x[4]), c(x[5]), c(x[6]), c(x[7])
#define CUFC_TEXT_1 "{%0}, [%1], %2;"
#define CUFC_TEXT_2 "{%0,%1}, [%2], %3;"
#define CUFC_TEXT_4 "{%0,%1,%2,%3}, [%4], %5;"
#define CUFC_TEXT_8 "{%0,%1,%2,%3,%4,%5,%6,%7}, [%8], %9;"
#define CUFC_STORE_TEXT_2 "[%2], {%0,%1}, %3;"
#define CUFC_STORE_TEXT_4 "[%4], {%0,%1,%2,%3}, %5;"
#define CUFC_STORE_TEXT_8 "[%8], {%0,%1,%2,%3,%4,%5,%6,%7}, %9;"
#define CUFC_MMA_TEXT_1_2 "{%0,%1}, {%2}, {%3}, {%0,%1};"
#define CUFC_MMA_TEXT_4_8 "{%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3,%4,%5,%6,%7};"
#define CUFC_MMA_TEXT_8_4 "{%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15,%16,%17,%18,%19}, {%0,%1,%2,%3};"
#define CUFC_MMA_TEXT_8_8 "{%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9,%10,%11,%12,%13,%14,%15}, " \
                          "{%16,%17,%18,%19,%20,%21,%22,%23}, {%0,%1,%2,%3,%4,%5,%6,%7};"
#define CUFC_REGISTER_r cufc_u4
#define CUFC_REGISTER_l cufc_u8

// The instructions for each shape, or what stands for them on a GPU that is too old.
#if __CUDA_ARCH__ >= 700
#define CUFC_m16n16k16(t, ...) asm volatile(__VA_ARGS__)
#else
#define CUFC_m16n16k16(t, ...) CUFC_LACKS(t, "WMMA", "7.0")
#endif
#define CUFC_m32n8k16 CUFC_m16n16k16
#define CUFC_m8n32k16 CUFC_m16n16k16
#if __CUDA_ARCH__ >= 800
#define CUFC_m16n16k8 CUFC_m16n16k16
#else
#define CUFC_m16n16k8(t, ...) CUFC_LACKS(t, "WMMA in TF32 or double precision", "8.0")
#endif
#define CUFC_m8n8k4 CUFC_m16n16k8

#define CUFC_WMMA_LOAD(side, layout, shape, rows, columns, K, ptx, N, R, is_tf32) \
  CUFC_ALWAYS_INLINE void cufc_wmma_load_##side##_##layout##_##shape##_##K(CufcThread *t, void *tile, const void *from, int ld) { \
    CUFC_REGISTER_##R x[N]; \
    CUFC_##shape(t, "wmma.load." #side ".sync.aligned." #layout "." #shape "." #ptx " " CUFC_TEXT_##N \
                 : CUFC_EACH_##N("=" #R, x) : "l"(from), "r"(ld) : "memory"); \
    if (is_tf32) _Pragma("unroll") for (int i = 0; i < N; i++) x[i] = cufc_round_tf32(x[i]); \
    cufc_copy_bytes(tile, x, sizeof x); \
  }

#define CUFC_WMMA_STORE(shape, m, n, K, ptx, N, R) \
  CUFC_ALWAYS_INLINE void cufc_wmma_store_##shape##_##K(CufcThread *t, void *to, const void *tile, int ld) { \
    CUFC_REGISTER_##R x[N]; \
    cufc_copy_bytes(x, tile, sizeof x); \
    CUFC_##shape(t, "wmma.store.d.sync.aligned.col." #shape "." #ptx " " CUFC_STORE_TEXT_##N \
                 : : CUFC_EACH_##N(#R, x), "l"(to), "r"(ld) : "memory"); \
  }

#define CUFC_WMMA_MMA(layouts_name, layouts, shape, m, n, k, F, K, types, FACTOR_N, N, R) \
  CUFC_ALWAYS_INLINE void cufc_wmma_mma_##layouts_name##_##shape##_##K(CufcThread *t, void *d, const void *a, const void *b, const void *c) { \
    CUFC_REGISTER_##R x[FACTOR_N], y[FACTOR_N], sum[N]; \
    cufc_copy_bytes(x, a, sizeof x); \
    cufc_copy_bytes(y, b, sizeof y); \
    cufc_copy_bytes(sum, c, sizeof sum); \
    CUFC_##shape(t, "wmma.mma.sync.aligned." layouts "." #shape types " " CUFC_MMA_TEXT_##FACTOR_N##_##N \
                 : CUFC_EACH_##N("+" #R, sum) : CUFC_EACH_##FACTOR_N(#R, x), CUFC_EACH_##FACTOR_N(#R, y)); \
    cufc_copy_bytes(d, sum, sizeof sum); \
  }

#else

// Each lane holds a run of the tile's elements, counted down its columns.
#define CUFC_LANE(t) ((t->thread.x + t->block_size.x * (t->thread.y + t->block_size.y * t->thread.z)) % 32)
#define CUFC_AT_col(row, column, ld) ((row) + (cufc_i8)(column) * (ld))
#define CUFC_AT_row(row, column, ld) ((column) + (cufc_i8)(row) * (ld))
#define CUFC_WIDEN_r2(x) cufc_from_half(x)
#define CUFC_WIDEN_r4(x) (x)
#define CUFC_WIDEN_r8(x) (x)
#define CUFC_NARROW_r2(x) cufc_to_half_r8(x)
#define CUFC_NARROW_r4(x) ((float)(x))
#define CUFC_NARROW_r8(x) (x)

CUFC_FUNCTION void cufc_gather_tile(CufcThread *t, void *whole, const void *own, int bytes) {
  for (int lane = 0; lane < 32; lane++)
    for (int at = 0; at < bytes; at += 8) {
      cufc_u8 word;
      cufc_copy_bytes(&word, (const char *)own + at, 8);
      word = cufc_warp_shuffle(t, 0x7fffffff, CUFC_LANE_AT, word, lane + 1, 32);
      cufc_copy_bytes((char *)whole + lane * bytes + at, &word, 8);
    }
}

#define CUFC_WMMA_LOAD(side, layout, shape, rows, columns, K, ptx, N, R, is_tf32) \
  CUFC_FUNCTION void cufc_wmma_load_##side##_##layout##_##shape##_##K(CufcThread *t, void *tile, const void *from, int ld) { \
    cufc_syncwarp(t, -1); \
    for (int i = 0, at = CUFC_LANE(t) * (rows * columns / 32); i < rows * columns / 32; i++, at++) { \
      ((cufc_##K *)tile)[i] = ((const cufc_##K *)from)[CUFC_AT_##layout(at % rows, at / rows, ld)]; \
      if (is_tf32) ((cufc_u4 *)tile)[i] = cufc_round_tf32(((cufc_u4 *)tile)[i]); \
    } \
    cufc_syncwarp(t, -1); \
  }

#define CUFC_WMMA_STORE(shape, m, n, K, ptx, N, R) \
  CUFC_FUNCTION void cufc_wmma_store_##shape##_##K(CufcThread *t, void *to, const void *tile, int ld) { \
    cufc_syncwarp(t, -1); \
    for (int i = 0, at = CUFC_LANE(t) * (m * n / 32); i < m * n / 32; i++, at++) \
      ((cufc_##K *)to)[CUFC_AT_col(at % m, at / m, ld)] = ((const cufc_##K *)tile)[i]; \
    cufc_syncwarp(t, -1); \
  }

#define CUFC_WMMA_MMA(layouts_name, layouts, shape, m, n, k, F, K, types, FACTOR_N, N, R) \
  CUFC_FUNCTION void cufc_wmma_mma_##layouts_name##_##shape##_##K(CufcThread *t, void *d, const void *a, const void *b, const void *c) { \
    cufc_##F x[m * k], y[k * n]; \
    cufc_gather_tile(t, x, a, sizeof x / 32); \
    cufc_gather_tile(t, y, b, sizeof y / 32); \
    for (int i = 0, at = CUFC_LANE(t) * (m * n / 32); i < m * n / 32; i++, at++) { \
      double sum = CUFC_WIDEN_##K(((const cufc_##K *)c)[i]); \
      for (int j = 0; j < k; j++) sum += (double)CUFC_WIDEN_##F(x[at % m + j * m]) * CUFC_WIDEN_##F(y[j + at / m * k]); \
      ((cufc_##K *)d)[i] = CUFC_NARROW_##K(sum); \
    } \
  }

#endif

// To ten bits of fraction, with ties away from zero.
CUFC_ALWAYS_INLINE cufc_u4 cufc_round_tf32(cufc_u4 bits) {
  return (bits & 0x7f800000) == 0x7f800000 ? bits : (bits + 0x1000) & ~0x1fffU;
}

#define CUFC_WMMA_FACTORS(shape, m, n, k, K, ptx, N, R, is_tf32) \
  CUFC_WMMA_LOAD(a, col, shape, m, k, K, ptx, N, R, is_tf32) CUFC_WMMA_LOAD(a, row, shape, m, k, K, ptx, N, R, is_tf32) \
  CUFC_WMMA_LOAD(b, col, shape, k, n, K, ptx, N, R, is_tf32) CUFC_WMMA_LOAD(b, row, shape, k, n, K, ptx, N, R, is_tf32)
#define CUFC_WMMA_SUMS(shape, m, n, k, F, K, ptx, types, FACTOR_N, N, R) \
  CUFC_WMMA_LOAD(c, col, shape, m, n, K, ptx, N, R, 0) CUFC_WMMA_STORE(shape, m, n, K, ptx, N, R) \
  CUFC_WMMA_MMA(col_col, "col.col", shape, m, n, k, F, K, types, FACTOR_N, N, R) \
  CUFC_WMMA_MMA(col_row, "col.row", shape, m, n, k, F, K, types, FACTOR_N, N, R) \
  CUFC_WMMA_MMA(row_col, "row.col", shape, m, n, k, F, K, types, FACTOR_N, N, R) \
  CUFC_WMMA_MMA(row_row, "row.row", shape, m, n, k, F, K, types, FACTOR_N, N, R)
#define CUFC_WMMA_HALF(shape, m, n) \
  CUFC_WMMA_FACTORS(shape, m, n, 16, r2, f16, 8, r, 0) \
  CUFC_WMMA_SUMS(shape, m, n, 16, r2, r2, f16, ".f16.f16", 8, 4, r) \
  CUFC_WMMA_SUMS(shape, m, n, 16, r2, r4, f32, ".f32.f32", 8, 8, r)

CUFC_WMMA_HALF(m16n16k16, 16, 16) CUFC_WMMA_HALF(m32n8k16, 32, 8) CUFC_WMMA_HALF(m8n32k16, 8, 32)
CUFC_WMMA_FACTORS(m16n16k8, 16, 16, 8, r4, tf32, 4, r, 1)
CUFC_WMMA_SUMS(m16n16k8, 16, 16, 8, r4, r4, f32, ".f32.tf32.tf32.f32", 4, 8, r)
CUFC_WMMA_FACTORS(m8n8k4, 8, 8, 4, r8, f64, 1, l, 0)
CUFC_WMMA_SUMS(m8n8k4, 8, 8, 4, r8, r8, f64, ".f64.f64.f64.f64", 1, 2, l)

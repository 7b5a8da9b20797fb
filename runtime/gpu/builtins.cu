// The runtime's own kernels. builtin_source.c puts layout.h and a few definitions before this text.

#if __CUDA_ARCH__ < 700 // which gives a parameter no address, so the compiler copies it
#undef __grid_constant__
#define __grid_constant__
#endif

template <class Index> __device__ const char *element_at(const View &view, Index index) {
  const char *at = view.base;
  for (int d = 0; d < view.rank - 1; d++) {
    Index extent = (Index)view.dimension[d].extent, outer = index / extent;
    at += (long long)(index - outer * extent) * view.dimension[d].stride;
    index = outer;
  }
  return at + (long long)index * view.dimension[view.rank - 1].stride;
}

// Dividing in 32 bits is several times faster.
__device__ const char *locate(const View &view, long long index, long long count) {
  return count >> 31 ? element_at(view, index) : element_at(view, (unsigned)index);
}

#ifdef MOVE // with a type Word

extern "C" __global__ void builtin(const __grid_constant__ View to, const __grid_constant__ View from,
                                   long long count) {
  for (long long i = blockIdx.x * 256LL + threadIdx.x; i < count; i += gridDim.x * 256LL)
    *(Word *)locate(to, i, count) = *(const Word *)locate(from, i, count);
}

#else // with a type Part, of which a number has PARTS, and REDUCTION

struct Number {
  Part part[PARTS];
};

struct Partial {
  Number value;
  long long index;
};

__device__ bool beats(Part a, Part b) { return REDUCTION == REDUCE_MAX ? a > b : a < b; }

// Takes in an element that comes after all those seen so far. Any number beats a NaN.
__device__ void accumulate(Partial &total, Number number, long long index) {
  Part next = number.part[0], best = total.value.part[0];
  if (REDUCTION == REDUCE_SUM)
    for (int p = 0; p < PARTS; p++) total.value.part[p] += number.part[p];
  else if (total.index < 0 || beats(next, best) || (best != best && next == next))
    total = {number, index};
}

__device__ Partial combine(Partial a, Partial b) {
  if (REDUCTION != REDUCE_SUM && (a.index < 0 || b.index < 0)) return a.index < 0 ? b : a;
  Partial earlier = a.index <= b.index ? a : b, later = a.index <= b.index ? b : a;
  accumulate(earlier, later.value, later.index);
  return earlier;
}

__device__ Partial reduce_block(Partial own) {
  __shared__ Partial partials[256];
  __syncthreads();
  partials[threadIdx.x] = own;
  for (int half = 128; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partials[threadIdx.x] = combine(partials[threadIdx.x], partials[threadIdx.x + half]);
  }
  return partials[threadIdx.x]; // the result, in thread 0
}

// Every block leaves a partial result, and the last to finish combines them in a fixed order.
extern "C" __global__ void __launch_bounds__(256)
    builtin(const __grid_constant__ View array, const __grid_constant__ View mask, long long count, Reduced *partials,
            unsigned *arrivals, Reduced *result, volatile int *done) {
  Partial total = {{}, -1};
  long long tile = 256LL * UNROLL, first = blockIdx.x * tile + threadIdx.x;
  if (!mask.base && array.rank == 1 && array.dimension[0].stride == sizeof(Number))
    for (; first + tile - 256 < count; first += gridDim.x * tile) {
      Number numbers[UNROLL];
#pragma unroll
      for (int u = 0; u < UNROLL; u++) numbers[u] = ((const Number *)array.base)[first + 256 * u];
#pragma unroll
      for (int u = 0; u < UNROLL; u++) accumulate(total, numbers[u], first + 256 * u);
    }
  for (; first < count; first += gridDim.x * tile)
    for (long long i = first; i < first + tile && i < count; i += 256)
      if (!mask.base || *locate(mask, i, count)) accumulate(total, *(const Number *)locate(array, i, count), i);
  total = reduce_block(total);
  bool last = false;
  if (!threadIdx.x) {
    *(Partial *)&partials[blockIdx.x] = total;
    __threadfence();
    last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
  }
  if (!__syncthreads_or(last)) return;
  __threadfence();
  total = {{}, -1};
  for (int block = threadIdx.x; block < gridDim.x; block += 256) total = combine(total, *(Partial *)&partials[block]);
  total = reduce_block(total);
  if (threadIdx.x) return;
  *(Number *)result->value = total.value;
  result->index = total.index;
  __threadfence_system();
  *done = 1;
}

#endif

// The intrinsic procedures of Fortran and of CUDA Fortran. sema.h explains the columns.
#include "sema/internal.h"

#define MATH (ELEMENTAL | PRELUDE)
#define CUDA (DEVICE_ONLY | PRELUDE)
#define WARP (CUDA | TAKES_THREAD | SYNCHRONIZES)
#define ATOM (CUDA | ATOMIC)
#define SCAN (TRANSFORMS | REDUCES)
// clang-format off
#define ROUNDED(name, dummies, result) \
  {name "_rn", dummies, result, CUDA | ELEMENTAL}, {name "_rz", dummies, result, CUDA | ELEMENTAL}, \
  {name "_ru", dummies, result, CUDA | ELEMENTAL}, {name "_rd", dummies, result, CUDA | ELEMENTAL}

static const Intrinsic intrinsics[] = {
  {"abs", "a:irc", "part", MATH},
  {"acos", "x:rc", "=", MATH}, {"asin", "x:rc", "=", MATH}, {"atan", "x:rc", "=", MATH},
  {"acosh", "x:rc", "=", MATH}, {"asinh", "x:rc", "=", MATH}, {"atanh", "x:rc", "=", MATH},
  {"cos", "x:rc", "=", MATH}, {"sin", "x:rc", "=", MATH}, {"tan", "x:rc", "=", MATH},
  {"cosh", "x:rc", "=", MATH}, {"sinh", "x:rc", "=", MATH}, {"tanh", "x:rc", "=", MATH},
  {"cosd", "x:r", "=", MATH}, {"sind", "x:r", "=", MATH}, {"tand", "x:r", "=", MATH},
  {"acosd", "x:r", "=", MATH}, {"asind", "x:r", "=", MATH}, {"atand", "x:r", "=", MATH},
  {"cospi", "x:r", "=", MATH}, {"sinpi", "x:r", "=", MATH},
  {"atan2", "y:r x:=", "=", MATH}, {"atan2d", "y:r x:=", "=", MATH}, {"hypot", "x:r y:=", "=", MATH},
  {"exp", "x:rc", "=", MATH}, {"log", "x:rc", "=", MATH}, {"log10", "x:r", "=", MATH}, {"sqrt", "x:rc", "=", MATH},
  {"erf", "x:r", "=", MATH}, {"erfc", "x:r", "=", MATH}, {"erfc_scaled", "x:r", "=", MATH},
  {"gamma", "x:r", "=", MATH}, {"log_gamma", "x:r", "=", MATH},
  {"bessel_j0", "x:r", "=", MATH}, {"bessel_j1", "x:r", "=", MATH}, {"bessel_jn", "n:n x:r", "=2", MATH},
  {"bessel_y0", "x:r", "=", MATH}, {"bessel_y1", "x:r", "=", MATH}, {"bessel_yn", "n:n x:r", "=2", MATH},
  {"conjg", "z:c", "=", MATH}, {"aimag", "z:c", "part", ELEMENTAL},
  {"dim", "x:ir y:=", "=", MATH}, {"sign", "a:ir b:=", "=", MATH},
  {"mod", "a:ir p:=", "=", MATH}, {"modulo", "a:ir p:=", "=", MATH},
  {"max", "a1:ir a2:= ...", "=", MATH}, {"min", "a1:ir a2:= ...", "=", MATH},
  {"aint", "a:r kind?:k", "=", MATH}, {"anint", "a:r kind?:k", "=", MATH},
  // The prelude's versions of these three return integer(8).
  {"nint", "a:r kind?:k", "int", MATH}, {"floor", "a:r kind?:k", "int", MATH}, {"ceiling", "a:r kind?:k", "int", MATH},
  {"exponent", "x:r", "int", MATH}, {"fraction", "x:r", "=", MATH}, {"nearest", "x:r s:=", "=", MATH},
  {"spacing", "x:r", "=", MATH}, {"rrspacing", "x:r", "=", MATH},
  {"scale", "x:r i:n", "=", MATH}, {"set_exponent", "x:r i:n", "=", MATH},
  {"isnan", "x:r", "logical", MATH}, {"ieee_is_nan", "x:r", "logical", MATH}, {"ieee_is_finite", "x:r", "logical", MATH},
  {"ieee_is_normal", "x:r", "logical", ELEMENTAL}, {"ieee_value", "x:r class:a", "=", INQUIRY},
  {"dprod", "x:r y:r", "double", ELEMENTAL},

  {"int", "a:ircb kind?:k", "int", ELEMENTAL}, {"real", "a:ircb kind?:k", "real", ELEMENTAL},
  {"dble", "a:ircb", "double", ELEMENTAL}, {"logical", "l:l kind?:k", "logical", ELEMENTAL},
  {"cmplx", "x:ircb y?:irb kind?:k", "complex", ELEMENTAL}, {"dcmplx", "x:irc y?:ir", "complex8", ELEMENTAL},
  {"merge", "tsource:a fsource:= mask:l", "=", ELEMENTAL},

  {"iand", "i:i j:=", "=", ELEMENTAL}, {"ior", "i:i j:=", "=", ELEMENTAL}, {"ieor", "i:i j:=", "=", ELEMENTAL},
  {"not", "i:i", "=", ELEMENTAL}, {"btest", "i:i pos:n", "logical", MATH},
  {"ibset", "i:i pos:n", "=", MATH}, {"ibclr", "i:i pos:n", "=", MATH}, {"ibits", "i:i pos:n len:n", "=", MATH},
  {"ishft", "i:i shift:n", "=", MATH}, {"ishftc", "i:i shift:n size?:n", "=", MATH}, // absent size: bit_size(i)
  {"shiftl", "i:i shift:n", "=", MATH}, {"shiftr", "i:i shift:n", "=", MATH}, {"shifta", "i:i shift:n", "=", MATH},
  {"dshiftl", "i:i j:= shift:n", "=", MATH}, {"dshiftr", "i:i j:= shift:n", "=", MATH},
  {"merge_bits", "i:i j:= mask:=", "=", MATH},
  {"maskl", "i:n kind?:k", "int", ELEMENTAL}, {"maskr", "i:n kind?:k", "int", ELEMENTAL},
  {"bge", "i:i j:=", "logical", MATH}, {"bgt", "i:i j:=", "logical", MATH},
  {"ble", "i:i j:=", "logical", MATH}, {"blt", "i:i j:=", "logical", MATH},
  {"popcnt", "i:i", "int", MATH}, {"poppar", "i:i", "int", MATH},
  {"leadz", "i:i", "int", MATH}, {"trailz", "i:i", "int", MATH},
  {"mvbits", "from:i frompos:n len:n to:w topos:n", NULL, ELEMENTAL},

  {"achar", "i:i kind?:k", "char", ELEMENTAL}, {"char", "i:i kind?:k", "char", ELEMENTAL},
  {"iachar", "c:h kind?:k", "int", ELEMENTAL}, {"ichar", "c:h kind?:k", "int", ELEMENTAL},
  {"len_trim", "string:h kind?:k", "int", ELEMENTAL},
  {"index", "string:h substring:h back?:l kind?:k", "int", ELEMENTAL},
  {"scan", "string:h set:h back?:l kind?:k", "int", ELEMENTAL},
  {"verify", "string:h set:h back?:l kind?:k", "int", ELEMENTAL},
  {"adjustl", "string:h", "=", ELEMENTAL}, {"adjustr", "string:h", "=", ELEMENTAL},
  {"lge", "string_a:h string_b:h", "logical", ELEMENTAL}, {"lgt", "string_a:h string_b:h", "logical", ELEMENTAL},
  {"lle", "string_a:h string_b:h", "logical", ELEMENTAL}, {"llt", "string_a:h string_b:h", "logical", ELEMENTAL},
  {"trim", "string:h", "string", 0}, {"repeat", "string:h ncopies:i", "string", 0},

  {"size", "array:a dim?:n kind?:k", "int", INQUIRY}, {"shape", "source:a kind?:k", "int", INQUIRY},
  {"lbound", "array:a dim?:n kind?:k", "int", INQUIRY}, {"ubound", "array:a dim?:n kind?:k", "int", INQUIRY},
  {"rank", "a:a", "int", INQUIRY}, {"len", "string:h kind?:k", "int", INQUIRY},
  {"allocated", "array:a", "logical", INQUIRY}, {"associated", "pointer:a target?:a", "logical", INQUIRY},
  {"present", "a:a", "logical", INQUIRY}, {"is_contiguous", "array:a", "logical", INQUIRY},
  {"kind", "x:a", "int", INQUIRY}, {"bit_size", "i:i", "=", INQUIRY}, {"new_line", "a:h", "char", INQUIRY},
  {"huge", "x:ir", "=", INQUIRY}, {"tiny", "x:r", "=", INQUIRY}, {"epsilon", "x:r", "=", INQUIRY},
  {"digits", "x:ir", "int", INQUIRY}, {"radix", "x:ir", "int", INQUIRY},
  {"precision", "x:rc", "int", INQUIRY}, {"range", "x:irc", "int", INQUIRY},
  {"maxexponent", "x:r", "int", INQUIRY}, {"minexponent", "x:r", "int", INQUIRY},
  {"storage_size", "a:a kind?:k", "int", INQUIRY}, {"sizeof", "x:a", "int8", INQUIRY}, {"loc", "x:a", "int8", INQUIRY},
  {"same_type_as", "a:a b:a", "logical", INQUIRY | HOST_ONLY},
  {"extends_type_of", "a:a mold:a", "logical", INQUIRY | HOST_ONLY},
  {"selected_int_kind", "r:n", "int", 0}, {"selected_real_kind", "p?:n r?:n radix?:n", "int", 0},
  {"int_ptr_kind", "", "int", 0}, {"null", "mold?:a", "=", INQUIRY},

  {"sum", "array:irc dim?:n mask?:l stream?:i", "=", SCAN}, {"product", "array:irc dim?:n mask?:l", "=", SCAN},
  {"maxval", "array:ir dim?:n mask?:l stream?:i", "=", SCAN}, {"minval", "array:ir dim?:n mask?:l stream?:i", "=", SCAN},
  {"iall", "array:i dim?:n mask?:l", "=", SCAN}, {"iany", "array:i dim?:n mask?:l", "=", SCAN},
  {"iparity", "array:i dim?:n mask?:l", "=", SCAN}, {"norm2", "x:r dim?:n", "=", SCAN},
  {"all", "mask:l dim?:n", "=", SCAN}, {"any", "mask:l dim?:n", "=", SCAN}, {"parity", "mask:l dim?:n", "=", SCAN},
  {"count", "mask:l dim?:n kind?:k", "int", SCAN},
  {"maxloc", "array:ir dim?:n mask?:l kind?:k back?:l stream?:i", "int", SCAN | LOCATES},
  {"minloc", "array:ir dim?:n mask?:l kind?:k back?:l stream?:i", "int", SCAN | LOCATES},
  {"findloc", "array:ircl value:ircl dim?:n mask?:l kind?:k back?:l", "int", SCAN | LOCATES},
  {"dot_product", "vector_a:ircl vector_b:ircl", "common", TRANSFORMS},
  {"matmul", "matrix_a:ircl matrix_b:ircl", "common", TRANSFORMS}, {"transpose", "matrix:a", "=", TRANSFORMS},
  {"reshape", "source:a shape:i pad?:a order?:i", "=", TRANSFORMS}, {"spread", "source:a dim:n ncopies:i", "=", TRANSFORMS},
  {"cshift", "array:a shift:i dim?:n", "=", TRANSFORMS}, {"eoshift", "array:a shift:i boundary?:a dim?:n", "=", TRANSFORMS},
  {"pack", "array:a mask:l vector?:a", "=", TRANSFORMS}, {"unpack", "vector:a mask:l field:a", "=", TRANSFORMS},
  {"transfer", "source:a mold:a size?:i", "=2", TRANSFORMS},

  {"move_alloc", "from:w to:w stat?:w errmsg?:w", NULL, INQUIRY},
  {"c_loc", "x:a", "declared", DEVICE_ONLY | INQUIRY}, {"c_devloc", "x:a", "declared", DEVICE_ONLY | INQUIRY},
  {"c_associated", "c_ptr_1:a c_ptr_2?:a", "logical", DEVICE_ONLY | INQUIRY},
  {"c_f_pointer", "cptr:a fptr:w shape?:i", NULL, DEVICE_ONLY | INQUIRY},
  {"random_number", "harvest:w", NULL, HOST_ONLY}, {"cpu_time", "time:w", NULL, HOST_ONLY},
  {"system_clock", "count?:w count_rate?:w count_max?:w", NULL, HOST_ONLY},
  {"command_argument_count", "", "int", HOST_ONLY},
  {"date_and_time", "date?:w time?:w zone?:w values?:w", NULL, HOST_ONLY},
  {"random_seed", "size?:w put?:i get?:w", NULL, HOST_ONLY}, {"cotan", "x:rc", "=", ELEMENTAL | HOST_ONLY},
  {"is_iostat_end", "i:i", "logical", ELEMENTAL | HOST_ONLY}, {"is_iostat_eor", "i:i", "logical", ELEMENTAL | HOST_ONLY},

  // CUDA Fortran. Lanes and ranks count from 1.
  {"syncthreads", "group?:a", NULL, DEVICE_ONLY | SYNCHRONIZES},
  {"syncthreads_and", "value:p", "int", WARP}, {"syncthreads_or", "value:p", "int", WARP},
  {"syncthreads_count", "value:p", "int", WARP},
  {"__cluster_rank", "", "int", CUDA | TAKES_THREAD}, {"__cluster_size", "", "int", CUDA | TAKES_THREAD},
  {"cluster_map_shared_rank", "mem:a rank:n", "int8", DEVICE_ONLY | INQUIRY},
  {"syncwarp", "mask?:n", NULL, WARP}, {"activemask", "", "int", WARP}, // absent mask: -1
  {"threadfence", "", NULL, CUDA | ORDERS}, {"threadfence_block", "", NULL, CUDA | ORDERS},
  {"threadfence_system", "", NULL, CUDA | ORDERS},
  {"ballot", "value:p", "int", WARP}, {"allthreads", "value:p", "logical", WARP}, {"anythread", "value:p", "logical", WARP},
  {"ballot_sync", "mask:n value:p", "int", WARP},
  {"all_sync", "mask:n value:p", "int", WARP}, {"any_sync", "mask:n value:p", "int", WARP},
  {"match_any_sync", "mask:n value:ir", "int", WARP}, {"match_all_sync", "mask:n value:ir pred:w", "int", WARP},
  {"__shfl", "var:ir srclane:n width?:n", "=", WARP}, {"__shfl_xor", "var:ir lanemask:n width?:n", "=", WARP}, // absent: 32
  {"__shfl_up", "var:ir delta:n width?:n", "=", WARP}, {"__shfl_down", "var:ir delta:n width?:n", "=", WARP},
  {"atomicadd", "mem:&irc value:=", "=", ATOM}, {"atomicsub", "mem:&ir value:=", "=", ATOM},
  {"atomicmax", "mem:&ir value:=", "=", ATOM}, {"atomicmin", "mem:&ir value:=", "=", ATOM},
  {"atomicexch", "mem:&ir value:=", "=", ATOM}, {"atomiccas", "mem:&ir comp:= val:=", "=", ATOM},
  {"atomicand", "mem:&i value:=", "=", ATOM}, {"atomicor", "mem:&i value:=", "=", ATOM},
  {"atomicxor", "mem:&i value:=", "=", ATOM},
  {"atomicinc", "mem:&i imax:=", "=", ATOM}, {"atomicdec", "mem:&i imax:=", "=", ATOM},
  {"__ldg", "mem:&ir", "=", CUDA}, {"__ldca", "mem:&ir", "=", CUDA}, {"__ldcg", "mem:&ir", "=", CUDA},
  {"__ldcs", "mem:&ir", "=", CUDA}, {"__ldlu", "mem:&ir", "=", CUDA}, {"__ldcv", "mem:&ir", "=", CUDA | ORDERS},
  {"__stwb", "mem:&ir value:=", NULL, CUDA}, {"__stcg", "mem:&ir value:=", NULL, CUDA},
  {"__stcs", "mem:&ir value:=", NULL, CUDA}, {"__stwt", "mem:&ir value:=", NULL, CUDA},
  {"on_device", "", "logical", 0}, {"clock", "", "int", CUDA}, {"clock64", "", "int8", CUDA},
  {"pipelinememcpyasync", "dst:w src:a", NULL, DEVICE_ONLY | ELEMENTAL},
  {"pipelinecommit", "", NULL, DEVICE_ONLY}, {"pipelinewaitprior", "prior:n", NULL, DEVICE_ONLY},
  {"gpu_time", "clock:w", NULL, DEVICE_ONLY},
  {"cudastreamcreatewithflags", "stream:w flags:n", "int", DEVICE_ONLY}, {"cudastreamdestroy", "stream:i", "int", DEVICE_ONLY},
  {"cudagetlasterror", "", "int", DEVICE_ONLY}, {"cudapeekatlasterror", "", "int", DEVICE_ONLY},
  {"rsqrt", "x:r", "=", CUDA | ELEMENTAL}, {"cbrt", "x:r", "=", CUDA | ELEMENTAL},
  {"log2", "x:r", "=", CUDA | ELEMENTAL}, {"log1p", "x:r", "=", CUDA | ELEMENTAL},
  {"exp2", "x:r", "=", CUDA | ELEMENTAL}, {"exp10", "x:r", "=", CUDA | ELEMENTAL}, {"expm1", "x:r", "=", CUDA | ELEMENTAL},
  {"fma", "x:r y:= z:=", "=", CUDA | ELEMENTAL}, {"rint", "x:r", "=", CUDA | ELEMENTAL},
  {"isinf", "x:r", "logical", CUDA | ELEMENTAL}, {"ieee_is_negative", "x:r", "logical", MATH},
  {"__sad", "i:n j:n k:n", "int", CUDA | ELEMENTAL}, {"__usad", "i:n j:n k:n", "int", CUDA | ELEMENTAL},
  {"__double2hiint", "x:d", "int", CUDA | ELEMENTAL}, {"__double2loint", "x:d", "int", CUDA | ELEMENTAL},
  {"__hiloint2double", "high:n low:n", "double", CUDA | ELEMENTAL}, {"__int2double_rn", "i:n", "double", CUDA | ELEMENTAL},
  {"sincos", "x:r s:w c:w", NULL, CUDA}, {"sincospi", "x:r s:w c:w", NULL, CUDA},
  {"__cosf", "x:s", "=", CUDA | ELEMENTAL}, {"__sinf", "x:s", "=", CUDA | ELEMENTAL}, {"__tanf", "x:s", "=", CUDA | ELEMENTAL},
  {"__expf", "x:s", "=", CUDA | ELEMENTAL}, {"__exp10f", "x:s", "=", CUDA | ELEMENTAL},
  {"__logf", "x:s", "=", CUDA | ELEMENTAL}, {"__log2f", "x:s", "=", CUDA | ELEMENTAL},
  {"__log10f", "x:s", "=", CUDA | ELEMENTAL}, {"__saturatef", "x:s", "=", CUDA | ELEMENTAL},
  {"__powf", "x:s y:s", "=", CUDA | ELEMENTAL}, {"__fdividef", "x:s y:s", "=", CUDA | ELEMENTAL},
  {"__brev", "i:i", "=", CUDA | ELEMENTAL}, {"__ffs", "i:i", "int", CUDA | ELEMENTAL},
  {"__mulhi", "i:i j:=", "=", CUDA | ELEMENTAL}, {"__umulhi", "i:i j:=", "=", CUDA | ELEMENTAL},
  {"__mul24", "i:n j:n", "int", CUDA | ELEMENTAL}, {"__umul24", "i:n j:n", "int", CUDA | ELEMENTAL},
  {"__float_as_int", "x:s", "int", CUDA | ELEMENTAL}, {"__int_as_float", "i:n", "real4", CUDA | ELEMENTAL},
  {"__double_as_longlong", "x:d", "int8", CUDA | ELEMENTAL}, {"__longlong_as_double", "i:i", "double", CUDA | ELEMENTAL},
  ROUNDED("__fadd", "x:s y:s", "="), ROUNDED("__fmul", "x:s y:s", "="), ROUNDED("__fdiv", "x:s y:s", "="),
  ROUNDED("__fmaf", "x:s y:s z:s", "="), ROUNDED("__fsqrt", "x:s", "="), ROUNDED("__float2int", "x:s", "int"),
  ROUNDED("__dadd", "x:d y:d", "="), ROUNDED("__dmul", "x:d y:d", "="), ROUNDED("__ddiv", "x:d y:d", "="),
  ROUNDED("__fma", "x:d y:d z:d", "="), ROUNDED("__dsqrt", "x:d", "="), ROUNDED("__double2int", "x:d", "int"),
  ROUNDED("__fsub", "x:s y:s", "="), ROUNDED("__frcp", "x:s", "="), ROUNDED("__float2ll", "x:s", "int8"),
  ROUNDED("__dsub", "x:d y:d", "="), ROUNDED("__drcp", "x:d", "="), ROUNDED("__double2ll", "x:d", "int8"),
  ROUNDED("__double2float", "x:d", "real4"), ROUNDED("__int2float", "i:n", "real4"),
};

// Specific and older names: each word after the first is another name for the first.
static const char *const synonyms[] = {
  "abs iabs dabs cabs cdabs zabs", "acos dacos", "asin dasin", "atan datan", "atan2 datan2", "cos dcos ccos cdcos zcos",
  "sin dsin csin cdsin zsin", "tan dtan", "cosh dcosh", "sinh dsinh", "tanh dtanh", "acosh dacosh", "asinh dasinh",
  "atanh datanh", "cosd dcosd", "sind dsind", "tand dtand", "acosd dacosd", "asind dasind", "atand datand",
  "atan2d datan2d", "exp dexp cexp cdexp zexp", "log alog dlog clog cdlog zlog",
  "log10 alog10 dlog10", "sqrt dsqrt csqrt cdsqrt zsqrt", "erf derf", "erfc derfc", "gamma dgamma",
  "log_gamma lgamma algama dlgama", "conjg dconjg", "aimag dimag imag imagpart", "dim idim ddim", "sign isign dsign ieee_copy_sign",
  "mod amod dmod", "max max0 amax1 dmax1", "min min0 amin1 dmin1", "aint dint", "anint dnint", "nint idnint",
  "int ifix idint int2 int4 int8", "real float sngl", "dble dfloat dreal", "iand and", "ior or", "ieor xor", "shiftl lshift",
  "shifta rshift", "sizeof c_sizeof", "loc %loc", "len_trim lnblnk", "bessel_j0 besj0", "bessel_j1 besj1",
  "bessel_y0 besy0", "bessel_y1 besy1", "popcnt __popc __popcll", "leadz __clz __clzll", "__ffs __ffsll",
  "__brev __brevll", "__mulhi __mul64hi", "__umulhi __umul64hi", "rsqrt rsqrtf", "fma fmaf ieee_fma", "cospi cospif",
  "sinpi sinpif", "sincos sincosf __sincosf", "sincospi sincospif", "rint rintf nearbyint nearbyintf",
  "cbrt cbrtf", "log2 log2f", "log1p log1pf", "exp2 exp2f", "exp10 exp10f", "expm1 expm1f", "__fdividef fdividef",
};
// clang-format on

const Intrinsic *find_intrinsic(Name name) {
  static Map by_name;
  if (by_name.count) return map_get(&by_name, name);
  for (int i = 0; i < COUNT_OF(intrinsics); i++) map_put(&by_name, name_of(intrinsics[i].name), (void *)&intrinsics[i]);
  for (int i = 0; i < COUNT_OF(synonyms); i++) {
    StringList words = split_names(synonyms[i]);
    FOR_EACH(word, words) map_put(&by_name, word, map_get(&by_name, words.items[0]));
  }
  return map_get(&by_name, name);
}

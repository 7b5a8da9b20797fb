// The CUDA libraries. A call from Fortran or under a C name comes in; it goes to NVIDIA's library on a GPU, and
// otherwise to the expression in its row of api/, which uses the CPU versions declared here.
#ifndef CUFC_LIBRARIES_LIBRARIES_H
#define CUFC_LIBRARIES_LIBRARIES_H

#include "runtime/libraries/entry.h"
#include "runtime/libraries/services.h"
#include <stdlib.h>

enum { MOST_ARGUMENTS = 32 };

// api/README.md describes these, under the names that the tables use.
typedef enum {
  PASS_INT,
  PASS_ENUM,
  PASS_OP,
  PASS_FILL,
  PASS_SIDE,
  PASS_DIAG,
  PASS_LONG,
  PASS_STREAM,
  PASS_LETTER,
  PASS_FLOAT,
  PASS_DOUBLE,
  PASS_INT_RESULT,
  PASS_LONG_RESULT,
  PASS_INTS,
  PASS_LONGS,
  PASS_WRAPPED,
  PASS_HANDLE,
  PASS_ADDRESS,
  PASS_ARRAY,
  PASS_SCALAR,
} Passing;

typedef struct {
  char name[30];
  unsigned char passing;
  bool written : 1, optional : 1, kept : 1, may_be_on_host : 1;
} Parameter;

typedef struct {
  const char *name, *files[2];
  int not_initialized, not_supported; // two of its statuses
  const Routine *get_pointer_mode, *set_pointer_mode;
  void *_Atomic loaded;
} Library;

typedef struct {
  const Routine *routine;
  const Value *values;
  void *function; // NVIDIA's, or null
  bool on_host;   // a plain BLAS name was given host arrays
} Call;

struct Routine {
  const char *name;
  Library *library;
  int (*run)(const Call *call);
  void *_Atomic *function; // where NVIDIA's is remembered; null if it is never used
  int count;
  const Parameter *parameters;
};

// load.c: these end the run if they find nothing

void *nvidia_function(const Routine *routine);
void *system_function(const Call *call, const char *file, const char *package, const char *name);

// call.c

typedef struct {
  const Routine *routine;
  void **given;
  Value values[MOST_ARGUMENTS], results[MOST_ARGUMENTS];
  void *temporaries[MOST_ARGUMENTS];
  const char *on_host, *on_device; // the name of an array that only that side can reach
  bool has_managed;
  bool has_zero_size; // so that an address may lie past the end of its array
} Arguments;

void arguments_begin(Arguments *arguments, const Routine *routine, void **given, bool legacy);
void arguments_end(Arguments *arguments);
void await_managed_data(const Routine *routine);
int call_with_pointer_mode(const Routine *routine, const Value *values);
int call_from_fortran(const Routine *routine, void **given);
int unsupported(const Call *call, const char *why); // says so once for each routine, and returns the library's status
static inline int no_cpu_version(const Call *call) { return unsupported(call, "it has no CPU version"); }

// legacy.c

void legacy_from_fortran(const Routine *routine, void **given, void *result);
void *cufc_cublas_handle(void);
int legacy_shutdown(void);

// handle.c: the CPU's handles, and numbers of any of the types S, D, C and Z

typedef enum { SETTING_POINTER_MODE, SETTING_MATH_MODE, SETTING_ATOMICS_MODE, SETTING_COUNT } Setting;
typedef struct {
  void *stream;
  int settings[SETTING_COUNT];
} Handle;

void *new_object(size_t bytes); // zeroed
static inline int create_handle(void **handle) { return *handle = new_object(sizeof(Handle)), 0; }
static inline int destroy(void *object) { return free(object), 0; }
static inline int set_stream(Handle *handle, void *stream) { return handle->stream = stream, 0; }
static inline int get_stream(Handle *handle, void **stream) { return *stream = handle->stream, 0; }
static inline int set(Handle *handle, Setting which, int value) { return handle->settings[which] = value, 0; }
static inline int get(Handle *handle, Setting which, int *value) { return *value = handle->settings[which], 0; }

typedef double _Complex Number;
char type_letter(int cuda_data_type); // 0 if it is none of the four
size_t type_size(char type);
static inline bool is_complex(char type) { return type == 'C' || type == 'Z'; }
static inline char real_type(char type) { return type == 'S' || type == 'C' ? 'S' : 'D'; }
static inline void *element(char type, const void *array, long long i) { return (char *)array + i * type_size(type); }
Number load(char type, const void *array, long long i);
void store(char type, void *array, long long i, Number value);
static inline bool holds(long long leading_dimension, long long rows) { return leading_dimension >= larger(rows, 1); }
bool has_valid_options(const Call *call); // no size is negative, and each option of BLAS is one of its values

// blas.c

const char *option_letters(Passing passing); // in the order of cuBLAS's constants; null if it is no such option
int call_fortran(const Call *call, char type, const char *name, void **arguments, int count);
int blas(const Call *call, const char *name);
int blas_norm(const Call *call, const char *name, char type, void *result);
int blas_dot(const Call *call, char type, bool conjugate);
int blas_extreme(char type, int n, const void *x, int step, int sign, int *result);
int blas_trmm(const Call *call, const char *name, char type);
int blas_batch(const Call *call, char type, const char *name);
int blas_gemm_ex(const Call *call);
int blas_geam(char type, int m, int n, const void *alpha, int op_a, const void *a, int lda, const void *beta, int op_b,
              const void *b, int ldb, void *c, int ldc);
int blas_dgmm(char type, int side, int m, int n, const void *a, int lda, const void *x, int step, void *c, int ldc);
int copy_matrix(int rows, int columns, size_t size, const void *from, int from_ld, void *to, int to_ld);

// lapack.c

// These arguments of LAPACK() each stand for a workspace and its length. RWORK is left out for a real type.
extern char WORK[], RWORK[], IWORK[];
#define LAPACK(type, name, ...)                                                                                        \
  lapack(call, type, name, (void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
#define LETTER(letters, option) ((char[]){(letters)[option]})
#define OP(option) LETTER("NTC", option)
#define FILL(option) LETTER("LU", option)
#define SIDE(option) LETTER("LR", option)
#define JOB(option) LETTER("NV", (option) != 0)
int lapack(const Call *call, char type, const char *name, void **arguments, int count);
int lapack_getrf(const Call *call, char type, int m, int n, void *a, int lda, int *pivots, int *info);
int lapack_getrs(const Call *call, char type, int op, int n, int nrhs, void *a, int lda, int *pivots, void *b, int ldb,
                 int *info);
int lapack_invert(const Call *call, char type, int n, void *a, int lda, int *pivots, void *c, int ldc, int *info);
int lapack_factor_and_invert(const Call *call, char type, int n, void *a, int lda, void *c, int ldc, int *info);
int lapack_eigen(const Call *call, char type, int problem, int job, int fill, int n, void *a, int lda, void *b, int ldb,
                 void *w, int *info);
int keep_eigenpairs(char type, int job, int range, int n, void *a, int lda, double low, double high, int first,
                    int last, int *kept, void *w);
int lapack_gesvd(const Call *call, char type, char job_u, char job_vt, int m, int n, void *a, int lda, void *s, void *u,
                 int ldu, void *vt, int ldvt, int *info);
int lapack_getrf64(const Call *call, char type, int m, int n, void *a, int lda, long long *pivots, int *info);
int lapack_getrs64(const Call *call, char type, int op, int n, int nrhs, void *a, int lda, const long long *pivots,
                   void *b, int ldb, int *info);

// Runs the expression for each i below the count, as long as its status is 0.
#define EACH(count, expression)                                                                                        \
  ({                                                                                                                   \
    int status_ = 0;                                                                                                   \
    for (long long i = 0; i < (count) && !status_; i++) status_ = (expression);                                        \
    status_;                                                                                                           \
  })
#define AT(pointers) (((void **)(pointers))[i])

// fft.c

typedef struct {
  const long long *embed; // null for the usual layout
  long long stride, distance;
} Layout;

int fft_create(int *plan);
int fft_check(int plan);
int fft_destroy(int plan);
int fft_make(const Call *call, int plan, int rank, const long long *n, Layout in, Layout out, int type,
             long long batch);
int fft_make32(const Call *call, int plan, int rank, const int *n, const int *in_embed, int in_stride, int in_distance,
               const int *out_embed, int out_stride, int out_distance, int type, int batch);
int fft_type(int input_type, int output_type);
int fft_execute(const Call *call, int plan, int type, void *in, void *out, int direction); // type 0: the plan's

// random.c

typedef enum { BITS, UNIFORM, NORMAL, LOG_NORMAL } Distribution;
int random_create(const Call *call, void **generator, int type);
int random_seed(void *generator, unsigned long long seed);
int random_offset(void *generator, unsigned long long offset);
int random_fill(void *generator, Distribution distribution, char type, void *out, long long count, double mean,
                double deviation);

// sparse.c

typedef struct {
  int format;
  long long rows, columns, count;
  void *major, *minor, *values; // for COO, the rows are major
  int major_type, minor_type, base, type;
  int attributes[2];
} SparseMatrix;

typedef struct {
  long long rows, columns, row_stride, column_stride;
  void *values;
  int type;
} DenseMatrix;

int sparse_create(void **descriptor, SparseMatrix matrix);
int dense_create(void **descriptor, DenseMatrix matrix);
int sparse_multiply(const Call *call, int op_a, int op_b, const void *alpha, const SparseMatrix *a,
                    const DenseMatrix *b, const void *beta, const DenseMatrix *c, int compute_type);
int sparse_solve(const Call *call, int op, const void *alpha, const SparseMatrix *a, const DenseMatrix *x,
                 const DenseMatrix *y, int compute_type);
int tridiagonal_solve(const Call *call, char type, int m, const void *lower, const void *diagonal, const void *upper,
                      long long start, void *x, long long x_start, long long step);

#endif

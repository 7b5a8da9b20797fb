// Decides which calls may give device buffers straight to the MPI. Staging is always right and a wrong "yes" crashes,
// so a call goes direct only if both the library and the routine are known to take them.
#include "runtime/mpi/staging.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef enum { STAGE_ALL, AWARE_OPEN_MPI, AWARE_OTHER } Policy;
static Policy policy;
static const bool *open_mpi_cuda_support; // null in any other MPI

// The start of Open MPI's mca_base_component_t, which is the same in versions 2 to 5.
typedef struct {
  int framework_version[3];
  char project[16];
  int project_version[3];
  char type[32];
  int type_version[3];
  char name[64];
} Component;

// UCX loads this module if it was built with CUDA, and uses it unless its list of transports leaves it out.
static bool ucx_takes_device_buffers(void) {
  const char *transports = getenv("UCX_TLS");
  if (!dlopen("libuct_cuda.so.0", RTLD_LAZY | RTLD_NOLOAD)) return false;
  if (!transports || !strcmp(transports, "all")) return true;
  if (*transports == '^') return !strstr(transports, "cuda");
  for (const char *item = transports; *item; item += strspn(item, ",")) {
    size_t length = strcspn(item, ",");
    if (length >= strlen("cuda") && !strncmp(item, "cuda_copy", length)) return true;
    item += length;
  }
  return false;
}

// Open MPI's answer is about its own code, which only the messaging layer ob1 is sure to go through.
static bool open_mpi_layer_takes_device_buffers(void) {
  const Component *layer = dlsym(RTLD_DEFAULT, "mca_pml_base_selected_component");
  if (!layer || strcmp(layer->type, "pml") != 0) return false;
  return !strcmp(layer->name, "ob1") || (!strcmp(layer->name, "ucx") && ucx_takes_device_buffers());
}

static void choose_policy(void) {
  const char *wanted = getenv("CUFC_MPI");
  if (wanted && *wanted && strcmp(wanted, "stage") != 0)
    die(NULL, "CUFC_MPI is '%s', but must be stage or direct", wanted);
  bool out_of_reach = !backend->is_gpu && environment_number("CUFC_PROTECT", 0);
  int (*reports_cuda_support)(void);
  *(void **)&reports_cuda_support = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
  if ((wanted && *wanted) || out_of_reach || !reports_cuda_support || !reports_cuda_support()) return;
  open_mpi_cuda_support = dlsym(RTLD_DEFAULT, "opal_cuda_support");
  if (!open_mpi_cuda_support)
    policy = AWARE_OTHER;
  else if (open_mpi_layer_takes_device_buffers())
    policy = AWARE_OPEN_MPI;
}

// MPICH can answer only after MPI_Init, so the first redirected call asks. Open MPI 4's query tells how it was built,
// while the variable says whether the support is on, and is cleared if CUDA later fails to start.
bool is_cuda_aware(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_policy);
  return policy == AWARE_OTHER || (policy == AWARE_OPEN_MPI && *open_mpi_cuda_support);
}

// What Open MPI's manual lists as working with every transport. Reduce_scatter is left out, since its collective
// component for CUDA has no such routine.
static const char *const safe_in_open_mpi[] = {
    "Send",
    "Bsend",
    "Ssend",
    "Rsend",
    "Isend",
    "Ibsend",
    "Issend",
    "Irsend",
    "Send_init",
    "Bsend_init",
    "Ssend_init",
    "Rsend_init",
    "Recv",
    "Irecv",
    "Recv_init",
    "Sendrecv",
    "Bcast",
    "Gather",
    "Gatherv",
    "Scatter",
    "Scatterv",
    "Allgather",
    "Allgatherv",
    "Alltoall",
    "Alltoallv",
    "Alltoallw",
    "Reduce",
    "Allreduce",
    "Scan",
    "Exscan",
    "Reduce_scatter_block",
};

static bool is_safe_in_open_mpi(const Routine *routine) {
  for (size_t i = 0; i < sizeof safe_in_open_mpi / sizeof *safe_in_open_mpi; i++)
    if (!strcmp(routine->name + strlen("MPI_"), safe_in_open_mpi[i])) return true;
  return false;
}

// Left out are those in which a library's own host code reads the buffer, outside the paths that are known to check it.
static bool is_safe_in_others(const Routine *routine) {
  bool is_blocking = !strpbrk(routine->signature, "qp"), reads_file = strchr(routine->signature, 'F');
  return is_reduction(routine->family) ? is_blocking && routine->family != REDUCE_LOCAL : !reads_file;
}

bool may_go_direct(const Routine *routine) {
  if (!is_cuda_aware()) return false;
  return policy == AWARE_OPEN_MPI ? is_safe_in_open_mpi(routine) : is_safe_in_others(routine);
}

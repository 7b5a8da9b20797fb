// Finds out about the MPI that is loaded, using nothing but what the standard promises.
#include "runtime/mpi/staging.h"
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

Library mpi;

Handle handle_at(const void *handles, long long index) {
  Handle handle = 0;
  memcpy(&handle, (const char *)handles + index * mpi.handle_size, mpi.handle_size);
  return handle;
}

void set_handle(void *handles, long long index, Handle handle) {
  memcpy((char *)handles + index * mpi.handle_size, &handle, mpi.handle_size);
}

static int do_nothing(void) { return 0; }

enum { UNTOUCHED = 0xa5 };

static size_t touched_bytes(const void *memory, size_t size) {
  while (size && ((const unsigned char *)memory)[size - 1] == UNTOUCHED) size--;
  return size;
}

static void measure_handles(void) {
  Handle info;
  memset(&info, UNTOUCHED, sizeof info);
  mpi.Info_create(&info);
  mpi.handle_size = touched_bytes(&info, sizeof info) > sizeof(int) ? sizeof(void *) : sizeof(int);
  mpi.Info_free(&info);
}

// Waiting for null requests fills in an empty status for each.
static size_t touched_by_statuses(int count) {
  Handle requests[2];
  _Alignas(16) char statuses[2 * MOST_STATUS_BYTES];
  memset(statuses, UNTOUCHED, sizeof statuses);
  for (int i = 0; i < count; i++) set_handle(requests, i, mpi.null_request);
  mpi.Waitall(count, requests, statuses);
  return touched_bytes(statuses, sizeof statuses);
}

static void measure_statuses(void) {
  _Alignas(16) char status[MOST_STATUS_BYTES] = {0};
  mpi.Grequest_start(do_nothing, do_nothing, do_nothing, NULL, &mpi.null_request);
  mpi.Grequest_complete(mpi.null_request);
  mpi.Waitall(1, &mpi.null_request, status);
  mpi.status_size = touched_by_statuses(2) - touched_by_statuses(1);
  if (mpi.status_size < 3 * sizeof(int) || mpi.status_size > MOST_STATUS_BYTES)
    die(NULL, "cannot stage device buffers for this MPI: the size of its MPI_Status could not be found");
}

static void *find_function(const char *name) {
  void *function = dlsym(RTLD_DEFAULT, name);
  if (!function) die(NULL, "staging device buffers needs MPI 3 or later, and this library lacks %s", name);
  return function;
}

static void study(void) {
#define REQUIRE(name, ...) *(void **)&mpi.name = find_function("PMPI_" #name);
#define LOOK_FOR(name, ...) *(void **)&mpi.name = dlsym(RTLD_DEFAULT, "PMPI_" #name);
  MPI_FUNCTIONS(REQUIRE)
  NEWER_MPI_FUNCTIONS(LOOK_FOR)
  measure_handles();
  measure_statuses();
}

void study_library(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, study);
}

typedef enum { CARTESIAN, DISTRIBUTED_GRAPH, GRAPH, TOPOLOGY_COUNT } Topology;

// MPICH 5 returns MPI_SUCCESS once a handler of the program's has run, so only the handler knows of a failure.
static _Thread_local bool inquiry_failed;
static int note_failure(void) { return inquiry_failed = true, 0; }

static int ask_as(Topology topology, Handle communicator, int *sources, int *destinations) {
  int rank, weighted;
  if (topology == DISTRIBUTED_GRAPH)
    return mpi.Dist_graph_neighbors_count(communicator, sources, destinations, &weighted);
  mpi.Comm_rank(communicator, &rank);
  int error = topology == GRAPH ? mpi.Graph_neighbors_count(communicator, rank, sources)
                                : mpi.Cartdim_get(communicator, sources);
  *destinations = *sources *= topology == CARTESIAN ? 2 : 1;
  return error;
}

static bool count_as(Topology topology, Handle communicator, int *sources, int *destinations) {
  inquiry_failed = false;
  return !ask_as(topology, communicator, sources, destinations) && !inquiry_failed;
}

// What a result of MPI_Topo_test means is learnt once, by trying each kind of inquiry with errors ignored.
void count_neighbors(Handle communicator, int *sources, int *destinations) {
  static _Atomic long long codes[TOPOLOGY_COUNT] = {INT64_MIN, INT64_MIN, INT64_MIN};
  int code;
  *sources = *destinations = 0;
  mpi.Topo_test(communicator, &code);
  for (Topology topology = 0; topology < TOPOLOGY_COUNT; topology++)
    if (codes[topology] == code && count_as(topology, communicator, sources, destinations)) return;
  Handle own = 0, lenient = 0;
  mpi.Comm_get_errhandler(communicator, &own);
  mpi.Comm_create_errhandler(note_failure, &lenient);
  mpi.Comm_set_errhandler(communicator, lenient);
  Topology topology = 0;
  while (topology < TOPOLOGY_COUNT && !count_as(topology, communicator, sources, destinations)) topology++;
  if (topology < TOPOLOGY_COUNT) codes[topology] = code;
  mpi.Comm_set_errhandler(communicator, own);
  mpi.Errhandler_free(&own);
  mpi.Errhandler_free(&lenient);
}

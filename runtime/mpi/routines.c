// Every MPI routine that takes a buffer or completes a request, and the functions that stand in for them.
#include "runtime/mpi/staging.h"
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The letters of a signature. Those in the second row describe the buffer before them.
//   s, r, u   a buffer that MPI reads, writes, or both
//   n count   N counts   D displacements   B displacements in bytes   A the same, as MPI_Aint   t datatype   T
//   datatypes d destination   o root   c communicator   F file   x status or statuses   . anything else q the request
//   that it starts   p the persistent request that it makes
// and where requests are completed or started:
//   n their number   q the requests   h one, by value   f flag   i index   k number completed   I their indices
#define COLLECTIVE(X, name, immediate, family, signature)                                                              \
  X(name, family, signature) X(immediate, family, signature "q") X(name##_init, family, signature ".p")

#define SEND(X, name, immediate)                                                                                       \
  X(name, PLAIN, "sntd..") X(immediate, PLAIN, "sntd..q") X(name##_init, PLAIN, "sntd..p")

#define FILE_ACCESS(X, verb, buffer)                                                                                   \
  X(File_##verb, PLAIN, "F" buffer "ntx")                                                                              \
  X(File_##verb##_all, PLAIN, "F" buffer "ntx")                                                                        \
  X(File_##verb##_shared, PLAIN, "F" buffer "ntx")                                                                     \
  X(File_##verb##_ordered, PLAIN, "F" buffer "ntx")                                                                    \
  X(File_##verb##_at, PLAIN, "F." buffer "ntx")                                                                        \
  X(File_##verb##_at_all, PLAIN, "F." buffer "ntx")                                                                    \
  X(File_i##verb, PLAIN, "F" buffer "ntq")                                                                             \
  X(File_i##verb##_all, PLAIN, "F" buffer "ntq")                                                                       \
  X(File_i##verb##_shared, PLAIN, "F" buffer "ntq")                                                                    \
  X(File_i##verb##_at, PLAIN, "F." buffer "ntq")                                                                       \
  X(File_i##verb##_at_all, PLAIN, "F." buffer "ntq")                                                                   \
  X(File_##verb##_all_begin, REFUSED, ".s..")                                                                          \
  X(File_##verb##_ordered_begin, REFUSED, ".s..")                                                                      \
  X(File_##verb##_at_all_begin, REFUSED, "..s..")

// MPICH sets no count in the status of MPI_Isendrecv, so all that it receives into is read and written back.
#define ROUTINES(X)                                                                                                    \
  SEND(X, Send, Isend)                                                                                                 \
  SEND(X, Bsend, Ibsend)                                                                                               \
  SEND(X, Ssend, Issend)                                                                                               \
  SEND(X, Rsend, Irsend)                                                                                               \
  X(Recv, PLAIN, "rnt...x")                                                                                            \
  X(Irecv, PLAIN, "rnt...q")                                                                                           \
  X(Recv_init, PLAIN, "rnt...p")                                                                                       \
  X(Mrecv, PLAIN, "rnt.x")                                                                                             \
  X(Imrecv, PLAIN, "rnt.q")                                                                                            \
  X(Sendrecv, PLAIN, "sntd.rnt...x")                                                                                   \
  X(Isendrecv, PLAIN, "sntd.unt...q")                                                                                  \
  X(Sendrecv_replace, PLAIN, "unt......")                                                                              \
  X(Isendrecv_replace, PLAIN, "unt.....q")                                                                             \
  X(Pack, PLAIN, "sntun..")                                                                                            \
  X(Unpack, PLAIN, "sn.rnt.")                                                                                          \
  COLLECTIVE(X, Bcast, Ibcast, BROADCAST, "untoc")                                                                     \
  COLLECTIVE(X, Gather, Igather, GATHER, "sntrntoc")                                                                   \
  COLLECTIVE(X, Gatherv, Igatherv, GATHER, "sntrNDtoc")                                                                \
  COLLECTIVE(X, Scatter, Iscatter, SCATTER, "sntrntoc")                                                                \
  COLLECTIVE(X, Scatterv, Iscatterv, SCATTER, "sNDtrntoc")                                                             \
  COLLECTIVE(X, Allgather, Iallgather, ALL_GATHER, "sntrntc")                                                          \
  COLLECTIVE(X, Allgatherv, Iallgatherv, ALL_GATHER, "sntrNDtc")                                                       \
  COLLECTIVE(X, Alltoall, Ialltoall, ALL_TO_ALL, "sntrntc")                                                            \
  COLLECTIVE(X, Alltoallv, Ialltoallv, ALL_TO_ALL, "sNDtrNDtc")                                                        \
  COLLECTIVE(X, Alltoallw, Ialltoallw, ALL_TO_ALL, "sNBTrNBTc")                                                        \
  COLLECTIVE(X, Neighbor_allgather, Ineighbor_allgather, NEIGHBOR_GATHER, "sntuntc")                                   \
  COLLECTIVE(X, Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOR_GATHER, "sntuNDtc")                                \
  COLLECTIVE(X, Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOR_TO_ALL, "sntuntc")                                     \
  COLLECTIVE(X, Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOR_TO_ALL, "sNDtuNDtc")                                 \
  COLLECTIVE(X, Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOR_TO_ALL, "sNATuNATc")                                 \
  COLLECTIVE(X, Reduce, Ireduce, REDUCE, "srnt.oc")                                                                    \
  COLLECTIVE(X, Allreduce, Iallreduce, ALL_REDUCE, "srnt.c")                                                           \
  COLLECTIVE(X, Scan, Iscan, ALL_REDUCE, "srnt.c")                                                                     \
  COLLECTIVE(X, Exscan, Iexscan, EXCLUSIVE_SCAN, "srnt.c")                                                             \
  COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER, "srNt.c")                                             \
  COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER, "srnt.c")                                 \
  X(Reduce_local, REDUCE_LOCAL, "sunt.")                                                                               \
  FILE_ACCESS(X, read, "r")                                                                                            \
  FILE_ACCESS(X, write, "s")                                                                                           \
  X(Pack_external, REFUSED, ".s..s..")                                                                                 \
  X(Unpack_external, REFUSED, ".s..s..")                                                                               \
  X(Buffer_attach, REFUSED, "s.")                                                                                      \
  X(Comm_attach_buffer, REFUSED, ".s.")                                                                                \
  X(Session_attach_buffer, REFUSED, ".s.")                                                                             \
  X(Psend_init, REFUSED, "s........")                                                                                  \
  X(Precv_init, REFUSED, "s........")                                                                                  \
  X(Win_create, REFUSED, "s.....")                                                                                     \
  X(Win_attach, REFUSED, ".s.")                                                                                        \
  X(Put, REFUSED, "s.......")                                                                                          \
  X(Rput, REFUSED, "s........")                                                                                        \
  X(Get, REFUSED, "s.......")                                                                                          \
  X(Rget, REFUSED, "s........")                                                                                        \
  X(Accumulate, REFUSED, "s........")                                                                                  \
  X(Raccumulate, REFUSED, "s.........")                                                                                \
  X(Get_accumulate, REFUSED, "s..s........")                                                                           \
  X(Rget_accumulate, REFUSED, "s..s.........")                                                                         \
  X(Fetch_and_op, REFUSED, "ss.....")                                                                                  \
  X(Compare_and_swap, REFUSED, "sss....")                                                                              \
  X(Wait, COMPLETE, "qx")                                                                                              \
  X(Waitall, COMPLETE, "nqx")                                                                                          \
  X(Waitany, COMPLETE, "nqix")                                                                                         \
  X(Waitsome, COMPLETE, "nqkIx")                                                                                       \
  X(Test, COMPLETE, "qfx")                                                                                             \
  X(Testall, COMPLETE, "nqfx")                                                                                         \
  X(Testany, COMPLETE, "nqifx")                                                                                        \
  X(Testsome, COMPLETE, "nqkIx")                                                                                       \
  X(Request_get_status, INSPECT, "hfx")                                                                                \
  X(Request_get_status_all, INSPECT, "nqfx")                                                                           \
  X(Request_get_status_any, INSPECT, "nqifx")                                                                          \
  X(Request_get_status_some, INSPECT, "nqkIx")                                                                         \
  X(Start, START, "q")                                                                                                 \
  X(Startall, START, "nq")                                                                                             \
  X(Request_free, FREE, "q")                                                                                           \
  X(Finalize, FINALIZE, "")

#define NUMBER(name, family, signature) ROUTINE_##name,
enum { ROUTINES(NUMBER) ROUTINE_COUNT };

#define ROW(name, family, signature) {"MPI_" #name, family, signature},
static const Routine routines[] = {ROUTINES(ROW)};

// Open MPI's Fortran calls the PMPI_ names, and MPICH's mostly the others. Each goes on to the name that it replaced,
// so profiling tools still see the call.
enum { PROFILED = 1, WIDE = 2, FORM_COUNT = 4 };
static void *_Atomic targets[ROUTINE_COUNT][FORM_COUNT];

Word *find_argument(Call *call, char letter) {
  const char *found = strchr(call->routine->signature, letter);
  return found ? &call->word[found - call->routine->signature] : NULL;
}

// The caller clears the stack, so words beyond those that the routine takes do no harm.
int forward(const Call *call) {
  int (*target)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  *(void **)&target = call->target;
  const Word *w = call->word;
  return target(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12]);
}

void refuse_call(const Routine *routine, const char *what) {
  die(NULL, "%s cannot take %s, since this MPI is not known to support CUDA there; copy the data to a host array",
      routine->name, what);
}

static int intercept(int number, int form, Word first, va_list rest) {
  Call call = {&routines[number], form & WIDE, targets[number][form], {first}};
  for (size_t i = 1, count = strlen(call.routine->signature); i < count; i++) call.word[i] = va_arg(rest, Word);
  return call.routine->family < COMPLETE ? stage_call(&call) : handle_requests(&call);
}

#define REPLACEMENT(name, form)                                                                                        \
  static int replace_##name##_##form(Word first, ...) {                                                                \
    va_list rest;                                                                                                      \
    va_start(rest, first);                                                                                             \
    int error = intercept(ROUTINE_##name, form, first, rest);                                                          \
    va_end(rest);                                                                                                      \
    return error;                                                                                                      \
  }
#define DEFINE(name, family, signature)                                                                                \
  REPLACEMENT(name, 0) REPLACEMENT(name, 1) REPLACEMENT(name, 2) REPLACEMENT(name, 3)
ROUTINES(DEFINE)

#define FORMS(name, family, signature) {replace_##name##_0, replace_##name##_1, replace_##name##_2, replace_##name##_3},
static int (*const replacements[][FORM_COUNT])(Word, ...) = {ROUTINES(FORMS)};

// A library may have offered a routine as MPIX_ before the standard did, as Open MPI 4 does the persistent collectives.
static void *find_target(const Routine *routine, int form) {
  static const char *const prefixes[] = {"MPI_", "MPIX_"};
  void *target = NULL;
  for (int i = 0; i < 2 && !target; i++) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s%s%s", form & PROFILED ? "P" : "", prefixes[i], routine->name + strlen("MPI_"),
             form & WIDE ? "_c" : "");
    target = dlsym(RTLD_DEFAULT, symbol);
  }
  return target;
}

bool find_targets(void) {
  const char *wanted = getenv("CUFC_MPI");
  if ((wanted && !strcmp(wanted, "direct")) || !dlsym(RTLD_DEFAULT, "PMPI_Init")) return false;
  for (int number = 0; number < ROUTINE_COUNT; number++)
    for (int form = 0; form < FORM_COUNT; form++)
      if (!targets[number][form]) targets[number][form] = find_target(&routines[number], form);
  return true;
}

void *find_replacement(const char *symbol) {
  int form = *symbol == 'P' ? PROFILED : 0;
  symbol += form;
  if (strncmp(symbol, "MPI_", 4) != 0 && strncmp(symbol, "MPIX_", 5) != 0) return NULL;
  const char *stem = strchr(symbol, '_');
  size_t length = strlen(stem);
  if (!strcmp(stem + length - 2, "_c")) {
    form |= WIDE;
    length -= 2;
  }
  for (int number = 0; number < ROUTINE_COUNT; number++) {
    const char *known = routines[number].name + strlen("MPI");
    if (targets[number][form] && !strncmp(stem, known, length) && !known[length])
      return (void *)replacements[number][form];
  }
  return NULL;
}

// What the files of the builder for OpenACC share.
#ifndef CUFC_OFFLOAD_REGION_H
#define CUFC_OFFLOAD_REGION_H

#include "offload/internal.h"

typedef struct {
  Stmt *directive;
  Map shared;      // places that a clause puts in device memory
  Map counters;    // the indices of the loops that the host runs around the statement being planned
  Map single_gang; // loops that must run as one
  bool is_kernels, is_serial, is_single_launch;
  bool can_be_split; // nothing but numbers and shared data would have to pass from one launch to the next
} Builder;

#define OWN_CLAUSES " private firstprivate "

// clauses.c
void note_shared(Builder *builder, const Position *position);
bool is_shared(const Builder *builder, const Place *place);
bool is_indirect_scalar(const Term *term); // a pointer or an allocatable, which to OpenACC is no scalar
bool is_atomic(const Stmt *statement);
bool is_gang_loop(const Stmt *loop);
bool has_inner_directive(const Stmt *statement);
bool gives_size_one(const Clause *clause);
bool has_one_thread(const Stmt *region, const Stmt *loop); // by sizes such as NUM_GANGS(1) VECTOR_LENGTH(1)
bool is_promised(const Builder *builder, const Stmt *loop);
int promised_depth(const Stmt *directive);
Nest *new_region_nest(const Builder *builder, const Position *last, StmtList body);
void give_private(Nest *nest, const Stmt *directive, bool is_outermost);
void give_inner_private(Nest *nest);
void give_reductions(Nest *nest, const Stmt *directive);

// gangs.c
void find_single_gang_loops(Builder *builder);
Nest *nest_of_other_gangs(const Builder *builder, const Position *position); // NULL if nothing could tell them

// steering.c
bool can_fetch(Access access); // the host can get that number from the device
bool host_can_steer(const Builder *builder, const Stmt *construct);
Step *steering_step(Builder *builder, Stmt *construct);

#endif

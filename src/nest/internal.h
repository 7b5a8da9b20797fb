// What the passes over a nest share.
#ifndef CUFC_NEST_INTERNAL_H
#define CUFC_NEST_INTERNAL_H

#include "nest/nest.h"

// variables.c

// What gets a role: a variable from outside that a nest writes, or a component that it treats as one.
typedef struct Variable {
  Term *term; // without subscripts
  const Place *place;
  AccessList accesses;
  bool is_read;
  const Term *other_name; // under which the nest may use it too; may be NULL

  // If iterations of a DO CONCURRENT may share it as scratch space.
  const Term *scratch;
  bool can_be_copied;
} Variable;
typedef VEC(Variable *) VariableList;

VariableList written_variables(const Effects *effects);
ReferenceList references_to(const Survey *survey, const Variable *variable);
Reducer common_reducer(AccessList accesses); // if they are all updates by one

// nest.c

void add_binding(Nest *nest, Binding binding);

// The passes.

Obstacle assign_roles(Nest *nest);
Obstacle check_array_statement(Nest *nest);
Obstacle schedule(Nest *nest);
void note_common_subscripts(Nest *nest);
void plan_lanes(Nest *nest);
void print_nest(const Nest *nest, const char *stage);
void verify_nest(const Nest *nest);

// Lower for an index that runs along the first dimensions of the arrays in the loop.
double mean_dimension(const Stmt *loop, const Term *control);
TermList indices_by_memory(const Stmt *loop); // of a DO CONCURRENT or FORALL; the last runs along memory

#endif

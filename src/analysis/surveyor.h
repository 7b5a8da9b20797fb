// What the files that make a Survey share.
#ifndef CUFC_SURVEYOR_H
#define CUFC_SURVEYOR_H

#include "analysis/analysis.h"

// The data that a designator means.
typedef struct {
  Reference reference; // its place, name and path; no place if the data belongs to the iteration
  int open_rank;       // of a whole array whose subscripts may yet follow
  bool is_final;       // further selections cannot be compared
} Target;

typedef struct {
  Survey *survey;
  const Effects *effects; // of the whole loop
  Map holdings;           // by place
  Map targets;            // of dummies and associate names
  Map unknowns;           // by term_key
  Map open_callees;       // their scopes
  int labels, order, depth, callee_statements;
} Surveyor;

// values.c

bool belongs_to_callee(const Surveyor *surveyor, const Symbol *symbol);
Polynomial polynomial_of(Surveyor *surveyor, Term *term);
void hold_value(Surveyor *surveyor, const Place *place, Polynomial value, bool survives_jumps);
void forget_changes(Surveyor *surveyor, const Effects *effects);
Extent values_taken(Surveyor *surveyor, Term *term);
Unknown *new_index(Surveyor *surveyor, Term *control, const Unknown *outer);

// targets.c

Target target_of(Surveyor *surveyor, const Term *term);
void select_all_elements(Target *target);
// An element that is passed for an array stands for as many elements as that has: a run of them, or whole columns.
void widen_to_sequence(Surveyor *surveyor, Target *target, const Symbol *dummy, const Term *element);
void bind_name(Surveyor *surveyor, Symbol *name, Term *actual); // gives a dummy or an associate name its target

#endif

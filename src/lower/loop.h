// What the files that lower a nest share.
#ifndef CUFC_LOWER_LOOP_H
#define CUFC_LOWER_LOOP_H

#include "lower/internal.h"

// A reduction or a last value, as a field of the accumulator.
typedef struct {
  Binding binding;
  int field; // the next has, for a last value, the number of its iteration; for MAXVAL, whether there were elements
  IrExpr *present, *address, *initial;
  IrExpr *value, *assigned; // within an iteration
} Outcome;

// A thread's own copy, of which the original is to get something.
typedef struct {
  Role role;
  const Operand *original, *copy, *at_start;
} Copy;

// Where an assignment of the iteration has stored, or null, and what.
typedef struct {
  const Term *target;
  IrExpr *address, *value;
  bool is_lowered;
} BufferedStore;

typedef struct LoopFrame {
  const Nest *nest;
  KernelLoop *host;
  IrKernel *kernel;
  const Survey *survey;
  Map operands; // by term_key
  bool is_in_mask;
  VEC(Outcome) outcomes;
  Map outcome_numbers; // of last values, by place
  VEC(Copy) copies;
  VEC(BufferedStore) stores;
} LoopFrame;

// capture.c
IrArgument *push_from_host(Term *term, CufcArgumentKind kind);
Operand *capture(Term *term);
bool has_open_length(const Term *term);

// outcome.c
IrExpr *bind_outcomes(void); // returns the accumulator, or NULL if the nest needs none
void add_to_reduction(IrExpr *total, IrExpr *item);
void keep_last_values(IrExpr *total, IrExpr **at);

// private.c
void bind_private(Binding binding);
void open_store_buffer(Binding binding);
IrExpr *open_changed_bytes(IrExpr *now, IrExpr *before, IrExpr *bytes); // a loop over them; returns the offset
void close_changed_bytes(void);
void copy_out(IrExpr **at);

#endif

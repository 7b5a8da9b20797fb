// What the rewriting of offloaded statements shares with the care for device copies.
#ifndef CUFC_HOST_COPIES_H
#define CUFC_HOST_COPIES_H

#include "host/internal.h"
#include "lower/loop.h"

// copies.c
bool is_keeping(Scope *scope);
int open_guards(const Term *term, bool is_followed);
void tell_of_use(const char *use, const Term *object);
void ask_for(const Effects *effects);
void ask_for_term(Term *term);
void hand_over(const Term *call, TermList done);
void begin_cover(void);

// offload.c
void compute_ahead(Stmt *statement);

// Its condition is prepared within it, before each trip.
static inline bool is_while(const Stmt *statement) { return statement->kind == STMT_DO && statement->right; }

#endif

// What the rewriting of offloaded statements shares with the care for device copies.
#ifndef CUFC_HOST_COPIES_H
#define CUFC_HOST_COPIES_H

#include "host/internal.h"

// copies.c
bool is_keeping(Scope *scope);
void add_guards(StringList *guards, const Term *term, bool is_followed);
int open_guards(const Term *term, bool is_followed);
void tell_of_use(const char *use, const Term *object);
void ask_for(const Effects *effects);
void ask_for_term(Term *term);
const char *value_from_device_copies(Term *term); // a variable with it, computed from those arrays that are present
void hand_over(const Term *call, TermList done);
void begin_cover(void);

// guard.c. The tests are in order, each resting on those before.
const char *index_after(const Term *control); // the loop has ended
void push_footprint(Pushed pushed);           // of the array that was pushed last
const char *cost_on_host(const Nest *nest);   // in operations
StringList shape_tests(const Nest *nest);     // if one fails, the assignment would allocate its variable
const char *entry_test(const char *first, const char *last,
                       const char *step); // that a loop has trips; step may be NULL
StringList entry_tests(const Nest *nest); // if one fails, the limits of inner loops may mean nothing
const char *one_thread_test(const Chevrons *chevrons);

// offload.c
void compute_ahead(Stmt *statement);

// Its condition is prepared within it, before each trip.
static inline bool is_while(const Stmt *statement) { return statement->kind == STMT_DO && statement->right; }

#endif

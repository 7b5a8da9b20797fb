// What clauses say of variables and loops. A directive may be NULL, and `clauses` is a list such as " copy copyin ".
#ifndef CUFC_OFFLOAD_CLAUSES_H
#define CUFC_OFFLOAD_CLAUSES_H

#include "offload/internal.h"

TermList clause_variables(const Stmt *directive, const char *clauses);
bool is_in_clause(const Stmt *directive, const char *clauses, const Symbol *root);
bool has_exact_role(const LoopPlan *plan, const Term *variable, Role role); // going by the whole designator
bool is_reduced_by_launch(const LoopPlan *plan, const Term *variable);

bool names_level(const Stmt *directive); // GANG, WORKER or VECTOR
bool is_gang_loop(const Stmt *loop);
bool gives_size_one(const Clause *clause);
bool has_inner_directive(const Stmt *statement);
bool has_one_thread(const Stmt *region, const Stmt *loop); // by sizes such as NUM_GANGS(1) VECTOR_LENGTH(1)

#endif

// What clauses say of variables. A directive may be NULL, and `clauses` is a list such as " copy copyin ".
#ifndef CUFC_OFFLOAD_CLAUSES_H
#define CUFC_OFFLOAD_CLAUSES_H

#include "offload/internal.h"

TermList clause_variables(const Stmt *directive, const char *clauses);
bool is_in_clause(const Stmt *directive, const char *clauses, const Symbol *root);
bool has_exact_role(const LoopPlan *plan, const Term *variable, Role role); // going by the whole designator
bool is_reduced_by_launch(const LoopPlan *plan, const Term *variable);

#endif

// What becomes of the variables of a launch in a compute region.
#ifndef CUFC_OFFLOAD_REGION_ROLES_H
#define CUFC_OFFLOAD_REGION_ROLES_H

#include "offload/clauses.h"

void scan_region_loop(LoopPlan *plan);
void apply_private(LoopPlan *plan, const Stmt *directive, bool is_outermost);
bool apply_reductions(LoopPlan *plan, const Stmt *directive); // false if only a single thread can do one of them
void inherit_private_arrays(LoopPlan *plan, const Stmt *region);
void share_aggregates(LoopPlan *plan, const Position *position);

// For walk_statements.
bool apply_inner_private(Stmt *statement, void *plan);
bool note_atomic(Stmt *statement, void *context);

#endif

// What constant.c tells the rest of the lowering about the values that it has made.
#ifndef CUFC_LOWER_CONSTANT_H
#define CUFC_LOWER_CONSTANT_H

#include "lower/internal.h"

// Whether the expression being lowered defines a named constant that sema could not evaluate.
bool is_in_named_constant(void);
// Refuses to convert an integer constant that has overflowed, since the host compiler may convert its true value.
void check_conversion(const IrExpr *value);
// Gives a local variable what -finit-real and its kin ask for.
void apply_initial_flags(const Operand *variable, const CodeRules *rules);

#endif

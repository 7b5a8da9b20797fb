// Integer expressions as sums of products, so that subscripts can be compared whatever their variables hold.
// A null Polynomial is one that is not known, and makes any result null.
#ifndef CUFC_OFFLOAD_POLYNOMIAL_H
#define CUFC_OFFLOAD_POLYNOMIAL_H

#include "sema/sema.h"

typedef const struct PolynomialSum *Polynomial;

// A value that does not change in the loop under study, or the index of that loop or of one within.
typedef struct Unknown {
  const char *text;
  const Term *term; // NULL for an index
  Polynomial least, most;
  bool is_exact; // the index takes both of those values
  const struct Unknown *outer;
} Unknown;

Polynomial constant_polynomial(int64_t value);
Polynomial unknown_polynomial(const Unknown *unknown);
Polynomial plus(Polynomial a, Polynomial b);
Polynomial minus(Polynomial a, Polynomial b);
Polynomial times(Polynomial a, Polynomial b);
bool is_constant_polynomial(Polynomial p, int64_t *value);
bool all_unknowns(Polynomial p, bool (*test)(const Unknown *unknown));
const char *polynomial_text(Polynomial p); // in Fortran, of kind 8

// Returns s, where p = s*index + rest.
Polynomial slope_of(Polynomial p, const Unknown *index, Polynomial *rest);
// Whether p >= bound is certain within the loop of `index` and those around it, since none of them is then empty.
bool is_at_least(Polynomial p, int64_t bound, const Unknown *index);
// A bound on p while `index` and those around it, up to but not including `fixed`, run through their values.
Polynomial extreme_of(Polynomial p, bool is_upper, const Unknown *index, const Unknown *fixed);

#endif

// Integer expressions as sums of products, so that subscripts can be compared whatever their variables hold.
// Equal polynomials are equal pointers. A null one is not known, and makes any result null.
#ifndef CUFC_ANALYSIS_POLYNOMIAL_H
#define CUFC_ANALYSIS_POLYNOMIAL_H

#include "sema/sema.h"

typedef const struct Polynomial *Polynomial;

// A value that does not change in the loop under study, or the index of that loop or of one within.
typedef struct Unknown {
  int number;
  Term *term;        // of a value; NULL for an index
  bool is_final;     // the term is a loop's control, and the value is that of its index in the last iteration
  bool is_in_callee; // so the term may mean nothing where the loop stands

  // Of an index.
  Polynomial least, most;  // bounds on it
  Polynomial first, final; // values that it takes
  Polynomial slack;        // not negative if the loop runs at all
  int64_t step;            // 0 unless it is a constant
  const struct Unknown *outer;
} Unknown;

enum { MOST_FACTORS = 6 };
typedef struct {
  int64_t scale;
  const Unknown *factors[MOST_FACTORS]; // by falling number, and then nulls
} Product;

struct Polynomial {
  int count;
  Product products[]; // in a fixed order; they differ in their factors, and none has a scale of 0
};

Unknown *new_unknown(Term *term);
Polynomial constant_polynomial(int64_t value);
Polynomial unknown_polynomial(const Unknown *unknown);
Polynomial plus(Polynomial a, Polynomial b);
Polynomial minus(Polynomial a, Polynomial b);
Polynomial times(Polynomial a, Polynomial b);
bool is_constant_polynomial(Polynomial p, int64_t *value);
static inline bool is_zero(Polynomial p) { return p && !p->count; }
bool all_unknowns(Polynomial p, bool (*test)(const Unknown *unknown));
static inline bool is_not_index(const Unknown *unknown) { return unknown->term; }

// Returns s, where p = s*index + rest.
Polynomial slope_of(Polynomial p, const Unknown *index, Polynomial *rest);
// Whether p >= bound is certain within the loop of `index` and those around it, since none of them is then empty.
bool is_at_least(Polynomial p, int64_t bound, const Unknown *index);
// A bound on p while `index` and those around it, up to but not including `fixed`, run through their values.
Polynomial extreme_of(Polynomial p, bool is_upper, const Unknown *index, const Unknown *fixed);

#endif

// Arithmetic on polynomials. A result that would be too large to be of use is unknown.
#include "analysis/polynomial.h"

enum { MOST_PRODUCTS = 32 };

// A polynomial under construction.
typedef struct {
  int count;
  bool is_too_large;
  Product products[MOST_PRODUCTS];
} Sum;

Unknown *new_unknown(Term *term) {
  static int count;
  return NEW(Unknown, .number = ++count, .term = term);
}

static int factor_count(const Product *product) {
  int count = 0;
  while (count < MOST_FACTORS && product->factors[count]) count++;
  return count;
}

static bool add_factor(Product *product, const Unknown *factor) {
  int at = factor_count(product);
  if (at == MOST_FACTORS) return false;
  for (; at && product->factors[at - 1]->number < factor->number; at--) product->factors[at] = product->factors[at - 1];
  product->factors[at] = factor;
  return true;
}

static int compare_factors(const Product *a, const Product *b) {
  for (int i = 0; i < MOST_FACTORS; i++) {
    int difference = (a->factors[i] ? a->factors[i]->number : 0) - (b->factors[i] ? b->factors[i]->number : 0);
    if (difference) return difference;
  }
  return 0;
}

static void add_product(Sum *sum, Product product) {
  Product *at = sum->products, *end = at + sum->count;
  while (at < end && compare_factors(at, &product) < 0) at++;
  if (at < end && compare_factors(at, &product) == 0) {
    sum->is_too_large |= __builtin_add_overflow(at->scale, product.scale, &product.scale);
    memmove(at, at + 1, (size_t)(--end - at) * sizeof *at);
    sum->count--;
  }
  sum->is_too_large |= sum->count == MOST_PRODUCTS || product.scale == INT64_MIN;
  if (!product.scale || sum->is_too_large) return;
  memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
  *at = product;
  sum->count++;
}

static Polynomial interned(const Sum *sum) {
  static VEC(Polynomial) buckets[1 << 14];
  if (sum->is_too_large) return NULL;
  size_t bytes = (size_t)sum->count * sizeof(Product);
  __typeof__(*buckets) *bucket = &buckets[hash_bytes(sum->products, bytes) % COUNT_OF(buckets)];
  FOR_EACH(known, *bucket)
    if (known->count == sum->count && memcmp(known->products, sum->products, bytes) == 0) return known;
  struct Polynomial *fresh = arena_allocate(sizeof *fresh + bytes);
  fresh->count = sum->count;
  memcpy(fresh->products, sum->products, bytes);
  PUSH(*bucket, fresh);
  return fresh;
}

static Polynomial single(Product product) {
  Sum sum = {0};
  add_product(&sum, product);
  return interned(&sum);
}

Polynomial constant_polynomial(int64_t value) { return single((Product){.scale = value}); }
Polynomial unknown_polynomial(const Unknown *unknown) { return single((Product){1, {unknown}}); }

static Polynomial add_with_sign(Polynomial a, int sign, Polynomial b) {
  if (!a || !b) return NULL;
  Sum sum = {.count = a->count};
  memcpy(sum.products, a->products, (size_t)a->count * sizeof(Product));
  for (int i = 0; i < b->count; i++) {
    Product product = b->products[i];
    product.scale *= sign;
    add_product(&sum, product);
  }
  return interned(&sum);
}

Polynomial plus(Polynomial a, Polynomial b) { return add_with_sign(a, 1, b); }
Polynomial minus(Polynomial a, Polynomial b) { return add_with_sign(a, -1, b); }

Polynomial times(Polynomial a, Polynomial b) {
  if (!a || !b) return NULL;
  Sum sum = {0};
  for (const Product *left = a->products; left < a->products + a->count; left++) {
    for (const Product *right = b->products; right < b->products + b->count; right++) {
      Product product = *left;
      sum.is_too_large |= __builtin_mul_overflow(left->scale, right->scale, &product.scale);
      for (int i = 0; i < factor_count(right); i++) sum.is_too_large |= !add_factor(&product, right->factors[i]);
      add_product(&sum, product);
    }
  }
  return interned(&sum);
}

bool is_constant_polynomial(Polynomial p, int64_t *value) {
  if (!p || p->count > 1 || (p->count && p->products[0].factors[0])) return false;
  *value = p->count ? p->products[0].scale : 0;
  return true;
}

bool all_unknowns(Polynomial p, bool (*test)(const Unknown *unknown)) {
  for (int k = 0; p && k < p->count; k++)
    for (int i = 0; i < factor_count(&p->products[k]); i++)
      if (!test(p->products[k].factors[i])) return false;
  return p != NULL;
}

Polynomial slope_of(Polynomial p, const Unknown *index, Polynomial *rest) {
  Sum slope = {0}, others = {0};
  *rest = NULL;
  if (!p) return NULL;
  for (const Product *product = p->products; product < p->products + p->count; product++) {
    Product without = {.scale = product->scale};
    for (int i = 0; i < factor_count(product); i++)
      if (product->factors[i] != index) add_factor(&without, product->factors[i]);
    int power = factor_count(product) - factor_count(&without);
    if (power > 1) return NULL;
    add_product(power ? &slope : &others, without);
  }
  *rest = interned(&others);
  return interned(&slope);
}

static bool follows_from_limits(Polynomial p, int64_t bound, const Unknown *index) {
  int64_t value;
  if (is_constant_polynomial(p, &value)) return value >= bound;
  for (; index; index = index->outer)
    if (is_constant_polynomial(minus(p, minus(index->most, index->least)), &value) && value >= bound) return true;
  return false;
}

bool is_at_least(Polynomial p, int64_t bound, const Unknown *index) {
  if (follows_from_limits(p, bound, index)) return true;
  // A single product is positive, or not negative, if all its factors are.
  if (!p || p->count != 1 || p->products[0].scale < 0 || bound > 1) return false;
  for (int i = 0; i < factor_count(p->products); i++)
    if (!follows_from_limits(unknown_polynomial(p->products[0].factors[i]), bound == 1, index)) return false;
  return true;
}

Polynomial extreme_of(Polynomial p, bool is_upper, const Unknown *index, const Unknown *fixed) {
  for (const Unknown *at = index; p && at != fixed; at = at->outer) {
    Polynomial rest;
    Polynomial slope = slope_of(p, at, &rest);
    if (is_zero(slope)) continue;
    bool rises = is_at_least(slope, 0, index);
    bool falls = is_at_least(minus(constant_polynomial(0), slope), 0, index);
    if (!rises && !falls) return NULL;
    p = plus(rest, times(slope, rises == is_upper ? at->most : at->least));
  }
  return p;
}

#include "offload/polynomial.h"

enum { MOST_FACTORS = 6, MOST_PRODUCTS = 64 };

typedef struct {
  int64_t scale;
  const Unknown *factors[MOST_FACTORS]; // in order of address, and then nulls
} Product;

struct PolynomialSum {
  VEC(Product) products; // which differ in their factors; none has a scale of 0
};
typedef struct PolynomialSum Sum;

static int factor_count(const Product *product) {
  int count = 0;
  while (count < MOST_FACTORS && product->factors[count]) count++;
  return count;
}

// This and the next return false on passing a limit.
static bool add_factor(Product *product, const Unknown *factor) {
  int at = factor_count(product);
  if (at == MOST_FACTORS) return false;
  for (; at && (uintptr_t)product->factors[at - 1] > (uintptr_t)factor; at--)
    product->factors[at] = product->factors[at - 1];
  product->factors[at] = factor;
  return true;
}

static bool add_product(Sum *sum, Product product) {
  FOR_EACH(known, sum->products) {
    if (memcmp(known.factors, product.factors, sizeof known.factors) != 0) continue;
    if (__builtin_add_overflow(known.scale, product.scale, &product.scale)) return false;
    sum->products.items[known_index] = sum->products.items[--sum->products.count];
    break;
  }
  if (product.scale) PUSH(sum->products, product);
  return sum->products.count <= MOST_PRODUCTS && product.scale != INT64_MIN;
}

static Polynomial single(Product product) {
  Sum *sum = NEW_ARRAY(Sum, 1);
  return add_product(sum, product) ? sum : NULL;
}

Polynomial constant_polynomial(int64_t value) { return single((Product){.scale = value}); }
Polynomial unknown_polynomial(const Unknown *unknown) { return single((Product){1, {unknown}}); }

Polynomial plus(Polynomial a, Polynomial b) {
  if (!a || !b) return NULL;
  Sum *sum = NEW_ARRAY(Sum, 1);
  FOR_EACH(product, a->products) PUSH(sum->products, product);
  FOR_EACH(product, b->products)
    if (!add_product(sum, product)) return NULL;
  return sum;
}

Polynomial minus(Polynomial a, Polynomial b) { return plus(a, times(b, constant_polynomial(-1))); }

Polynomial times(Polynomial a, Polynomial b) {
  if (!a || !b) return NULL;
  Sum *sum = NEW_ARRAY(Sum, 1);
  FOR_EACH(left, a->products) {
    FOR_EACH(right, b->products) {
      Product product = left;
      bool fits = !__builtin_mul_overflow(left.scale, right.scale, &product.scale);
      for (int i = 0; i < factor_count(&right); i++) fits &= add_factor(&product, right.factors[i]);
      if (!fits || !add_product(sum, product)) return NULL;
    }
  }
  return sum;
}

bool is_constant_polynomial(Polynomial p, int64_t *value) {
  if (!p || p->products.count > 1 || (p->products.count && p->products.items[0].factors[0])) return false;
  *value = p->products.count ? p->products.items[0].scale : 0;
  return true;
}

bool all_unknowns(Polynomial p, bool (*test)(const Unknown *unknown)) {
  if (!p) return false;
  FOR_EACH(product, p->products)
    for (int i = 0; i < factor_count(&product); i++)
      if (!test(product.factors[i])) return false;
  return true;
}

const char *polynomial_text(Polynomial p) {
  StringList addends = {0};
  FOR_EACH(product, p->products) {
    // The text must not depend on addresses, so the factors are put in the order of their names.
    StringList factors = {0};
    for (int i = 0; i < factor_count(&product); i++) {
      PUSH(factors, format(" * (%s)", product.factors[i]->text));
      for (const char **at = &LAST(factors); at > factors.items && strcmp(at[-1], *at) > 0; at--) {
        const char *later = at[-1];
        at[-1] = *at;
        *at = later;
      }
    }
    PUSH(addends, format("(%lld_8)%s", (long long)product.scale, join(factors, "")));
  }
  return addends.count ? join(addends, " + ") : "0_8";
}

Polynomial slope_of(Polynomial p, const Unknown *index, Polynomial *rest) {
  Sum *slope = NEW_ARRAY(Sum, 1);
  Sum *others = NEW_ARRAY(Sum, 1);
  *rest = NULL;
  if (!p) return NULL;
  FOR_EACH(product, p->products) {
    Product without = {.scale = product.scale};
    for (int i = 0; i < factor_count(&product); i++)
      if (product.factors[i] != index) add_factor(&without, product.factors[i]);
    int power = factor_count(&product) - factor_count(&without);
    if (power > 1) return NULL;
    add_product(power ? slope : others, without);
  }
  *rest = others;
  return slope;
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
  if (!p || p->products.count != 1 || p->products.items[0].scale < 0 || bound > 1) return false;
  const Product *product = p->products.items;
  for (int i = 0; i < factor_count(product); i++)
    if (!follows_from_limits(unknown_polynomial(product->factors[i]), bound == 1, index)) return false;
  return true;
}

Polynomial extreme_of(Polynomial p, bool is_upper, const Unknown *index, const Unknown *fixed) {
  for (const Unknown *at = index; p && at != fixed; at = at->outer) {
    Polynomial rest;
    Polynomial slope = slope_of(p, at, &rest);
    if (slope && !slope->products.count) continue;
    bool rises = is_at_least(slope, 0, index);
    if (!rises && !is_at_least(minus(constant_polynomial(0), slope), 0, index)) return NULL;
    p = plus(rest, times(slope, rises == is_upper ? at->most : at->least));
  }
  return p;
}

// The flags that change what a statement means. A procedure keeps those of its own file, wherever its device code is
// compiled, so a module's summary records them.
#ifndef CUFC_BASE_CODE_RULES_H
#define CUFC_BASE_CODE_RULES_H

#include "base/base.h"

// All zeros is the default. Each setting is a truth, or the text after the `=` of its flag; NULL if it is not given.
typedef struct {
  bool wraps_integers;       // -fwrapv
  bool ignores_sign_of_zero; // -fno-sign-zero, in SIGN
  bool divides_simply;       // -fcx-limited-range
  bool never_fuses;          // -ffp-contract=off
  bool never_reallocates;    // -fno-realloc-lhs
  bool static_locals;        // -fno-automatic
  bool private_by_default;   // -fmodule-private
  bool initializes_derived;  // -finit-derived
  const char *initial_integer, *initial_real, *initial_logical, *initial_character;
} CodeRules;

// The flag is in gfortran's spelling. One that is no rule is ignored.
void code_rules_apply(CodeRules *rules, const char *flag);
// The flags that give these rules, in a fixed order.
StringList code_rules_flags(const CodeRules *rules);

#endif

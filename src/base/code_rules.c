// Between flags and the rules that they stand for.
#include "base/code_rules.h"

static const struct {
  size_t offset;
  const char *on, *off;
} switches[] = {
    {offsetof(CodeRules, wraps_integers), "-fwrapv", "-fno-wrapv"},
    {offsetof(CodeRules, ignores_sign_of_zero), "-fno-sign-zero", "-fsign-zero"},
    {offsetof(CodeRules, divides_simply), "-fcx-limited-range", "-fno-cx-limited-range"},
    {offsetof(CodeRules, never_fuses), "-ffp-contract=off", "-ffp-contract=fast"},
    {offsetof(CodeRules, never_reallocates), "-fno-realloc-lhs", "-frealloc-lhs"},
    {offsetof(CodeRules, static_locals), "-fno-automatic", "-fautomatic"},
    {offsetof(CodeRules, private_by_default), "-fmodule-private", "-fno-module-private"},
    {offsetof(CodeRules, initializes_derived), "-finit-derived", "-fno-init-derived"},
};

static const struct {
  size_t offset;
  const char *prefix;
} settings[] = {
    {offsetof(CodeRules, initial_integer), "-finit-integer="},
    {offsetof(CodeRules, initial_real), "-finit-real="},
    {offsetof(CodeRules, initial_logical), "-finit-logical="},
    {offsetof(CodeRules, initial_character), "-finit-character="},
};

static const struct {
  const char *flag, *meaning;
} synonyms[] = {
    {"-fno-strict-overflow", "-fwrapv"},         {"-fstrict-overflow", "-fno-wrapv"},
    {"-ffp-contract=on", "-ffp-contract=fast"},  {"-finit-local-zero", "-finit-integer=0"},
    {"-finit-local-zero", "-finit-real=zero"},   {"-finit-local-zero", "-finit-logical=false"},
    {"-finit-local-zero", "-finit-character=0"},
};

void code_rules_apply(CodeRules *rules, const char *flag) {
  for (int i = 0; i < COUNT_OF(synonyms); i++)
    if (equal(flag, synonyms[i].flag)) code_rules_apply(rules, synonyms[i].meaning);
  for (int i = 0; i < COUNT_OF(switches); i++)
    if (equal(flag, switches[i].on) || equal(flag, switches[i].off))
      *(bool *)((char *)rules + switches[i].offset) = equal(flag, switches[i].on);
  for (int i = 0; i < COUNT_OF(settings); i++)
    if (starts_with(flag, settings[i].prefix))
      *(const char **)((char *)rules + settings[i].offset) = name_of(flag + strlen(settings[i].prefix));
}

StringList code_rules_flags(const CodeRules *rules) {
  StringList flags = {0};
  for (int i = 0; i < COUNT_OF(switches); i++)
    if (*(const bool *)((const char *)rules + switches[i].offset)) PUSH(flags, switches[i].on);
  for (int i = 0; i < COUNT_OF(settings); i++) {
    const char *value = *(const char *const *)((const char *)rules + settings[i].offset);
    if (value) PUSH(flags, format("%s%s", settings[i].prefix, value));
  }
  return flags;
}

// What the bugs of host compilers force on us.
#include "base/host_compiler.h"

HostCompiler host_compiler;

// Versions count as 100 * major + minor.
enum { OLDEST = 0, NEWEST = INT32_MAX };

// A bug may have several rows. One that the newest tested version still has lasts until NEWEST.
static const struct {
  HostBug bug;
  HostFamily family;
  int first, last;
  const char *description;
  const char *flag; // NULL: the code that asks for the bug works around it
} bugs[] = {
    {BUG_LOOP_DISTRIBUTION, HOST_GFORTRAN, 1200, 1202, "-O3 splits a loop with running sums in the wrong order",
     "-fno-tree-loop-distribution"},
    {BUG_UNSET_SPAN, HOST_GFORTRAN, OLDEST, NEWEST,
     "an array that RESHAPE or its kin allocates has no element distance, so C descriptors of it have no strides",
     NULL},
    {BUG_UNCOPIED_SELECTOR, HOST_GFORTRAN, 1300, NEWEST, "ASSOCIATE (x => (a)) makes no copy of a", NULL},
    {BUG_FUNCTION_IN_SELECTOR, HOST_GFORTRAN, 1300, NEWEST,
     "an internal function in a subscript of an ASSOCIATE's selector is taken for an external one", NULL},
    {BUG_KIND_IN_SELECTOR, HOST_GFORTRAN, 1400, NEWEST,
     "the KIND argument of a renamed intrinsic is ignored if the call is a whole selector", NULL},
    {BUG_SCALAR_EXPRESSION, HOST_GFORTRAN, 1600, NEWEST,
     "the C descriptor of a scalar expression holds its value in place of its address", NULL},
    {BUG_MAIN_ON_STACK, HOST_GFORTRAN, OLDEST, NEWEST,
     "under OpenMP a main program's variables are on the stack, and not THREADPRIVATE, unless they say SAVE", NULL},
    {BUG_STRING_LENGTH, HOST_GFORTRAN, OLDEST, 1199,
     "the C descriptor of a substring, a computed string or an element of deferred length has a wrong length", NULL},
    {BUG_SHALLOW_PARENTHESES, HOST_GFORTRAN, OLDEST, 1599, "a = (b) shares the allocatable components of b", NULL},
    {BUG_DESCRIPTOR_REWRITTEN, HOST_GFORTRAN, OLDEST, 1199,
     "after a BIND(C) call, an array's own descriptor is rebuilt from the C one, which loses lower bounds and races "
     "with other threads",
     NULL},
    {BUG_ASSUMED_SIZE_EXTENT, HOST_GFORTRAN, OLDEST, 1199,
     "in a C descriptor, an assumed-size array's last extent is 1", NULL},
    {BUG_SECTION_OF_PARTS, HOST_GFORTRAN, OLDEST, NEWEST,
     "after p => a%x, the section p(2:3) starts as if the x were side by side", NULL},
    {BUG_POLYMORPHIC_PARTS, HOST_GFORTRAN, OLDEST, NEWEST,
     "the elements of a%x are spaced by the declared type of a polymorphic array", NULL},
    {BUG_COPIED_PARTS, HOST_GFORTRAN, OLDEST, NEWEST, "a%x goes to an assumed-shape dummy as a copy", NULL},
    {BUG_OWNER_EVALUATED_TWICE, HOST_GFORTRAN, OLDEST, NEWEST, "t(f())%a(i) calls f twice if a is allocatable", NULL},
    {BUG_DEALLOCATE_READS_TARGET, HOST_FLANG, OLDEST, NEWEST, "DEALLOCATE of a pointer reads past its target", NULL},
    {BUG_DO_INDEX_IN_BLOCK, HOST_FLANG, OLDEST, 2199,
     "within BLOCK, ASSOCIATE or SELECT TYPE, a DO index from a module or a host procedure becomes a new variable",
     NULL},
    {BUG_PRIVATE_COMPONENTS, HOST_FLANG, OLDEST, 2199,
     "OpenMP's PRIVATE leaves an object's allocatable components unallocated", NULL},
    {BUG_MODULE_NATURE, HOST_FLANG, OLDEST, NEWEST,
     "a module that is used as intrinsic in one place and not in another is taken for two", NULL},
    {BUG_QUOTE_IN_LINE_MARKER, HOST_FLANG, OLDEST, NEWEST, "a line marker has no escape for a quote", NULL},
    {BUG_STRUCTURE_RESULT, HOST_FLANG, OLDEST, 1999,
     "a BIND(C) function returns a small structure through a hidden argument", NULL},
    {BUG_CONSTRUCTOR_BOUNDS, HOST_FLANG, OLDEST, 2199,
     "from -O1, a structure constructor misplaces an array component whose lower bound is not 1", NULL},
    {BUG_ENDLESS_PADDING, HOST_FLANG, OLDEST, NEWEST,
     "in fixed form with no limit on line length, a continued character literal is padded all the same", NULL},
    {BUG_COMPARISON_NEVER_WRAPS, HOST_GFORTRAN, OLDEST, NEWEST,
     "from -O1, i + 1 > i is taken to be true even under -fwrapv", NULL},
    {BUG_INLINED_INTRINSIC_BOUNDS, HOST_FLANG, 2000, NEWEST,
     "from -O1, CSHIFT, EOSHIFT and RESHAPE misread an array whose lower bound is not 1",
     "-mmlir --use-hlfir-intrinsic-ops=false"},
    {BUG_TASK_DATA, HOST_FLANG, OLDEST, 2199, "an OpenMP TASK gets wrong values for its variables", NULL},
};

static bool applies(int row) {
  int version = 100 * host_compiler.major + host_compiler.minor;
  return bugs[row].family == host_compiler.family && version >= bugs[row].first && version <= bugs[row].last;
}

bool host_has_bug(HostBug bug) {
  for (int row = 0; row < COUNT_OF(bugs); row++)
    if (bugs[row].bug == bug && applies(row)) return true;
  return false;
}

StringList host_bug_flags(void) {
  StringList flags = {0};
  for (int row = 0; row < COUNT_OF(bugs); row++) {
    if (!bugs[row].flag || !applies(row)) continue;
    for (char *words = format("%s", bugs[row].flag); words;) PUSH(flags, strsep(&words, " "));
  }
  return flags;
}

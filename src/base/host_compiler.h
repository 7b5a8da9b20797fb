// The Fortran compiler that gets our host code, and the bugs of its version that we work around.
#ifndef CUFC_BASE_HOST_COMPILER_H
#define CUFC_BASE_HOST_COMPILER_H

#include "base/base.h"

typedef enum { HOST_GFORTRAN, HOST_FLANG } HostFamily;

typedef struct {
  HostFamily family;
  int major, minor;
  bool lacks_real16; // as flang may, by how it was built
} HostCompiler;

// The driver sets it before it translates or compiles anything.
extern HostCompiler host_compiler;

// The table in host_compiler.c describes each.
typedef enum {
  BUG_LOOP_DISTRIBUTION,
  BUG_UNSET_SPAN,
  BUG_UNCOPIED_SELECTOR,
  BUG_FUNCTION_IN_SELECTOR,
  BUG_KIND_IN_SELECTOR,
  BUG_SCALAR_EXPRESSION,
  BUG_MAIN_ON_STACK,
  BUG_STRING_LENGTH,
  BUG_SHALLOW_PARENTHESES,
  BUG_DESCRIPTOR_REWRITTEN,
  BUG_ASSUMED_SIZE_EXTENT,
  BUG_SECTION_OF_PARTS,
  BUG_POLYMORPHIC_PARTS,
  BUG_COPIED_PARTS,
  BUG_OWNER_EVALUATED_TWICE,
  BUG_DEALLOCATE_READS_TARGET,
  BUG_DO_INDEX_IN_BLOCK,
  BUG_PRIVATE_COMPONENTS,
  BUG_MODULE_NATURE,
  BUG_QUOTE_IN_LINE_MARKER,
  BUG_STRUCTURE_RESULT,
  BUG_CONSTRUCTOR_BOUNDS,
  BUG_ENDLESS_PADDING,
  BUG_COMPARISON_NEVER_WRAPS,
  BUG_INLINED_INTRINSIC_BOUNDS,
  BUG_TASK_DATA,
} HostBug;

// A version newer than those tested counts as having the bugs of the newest.
bool host_has_bug(HostBug bug);
// The flags that cure bugs of this compiler. They go to every compilation, ahead of the user's.
StringList host_bug_flags(void);

#endif

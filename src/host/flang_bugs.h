// Host code that flang would miscompile, whether or not it is CUDA Fortran.
#ifndef CUFC_HOST_FLANG_BUGS_H
#define CUFC_HOST_FLANG_BUGS_H

#include "syntax/syntax.h"

typedef struct {
  bool needs_attention;            // a rewrite or a message, even if it is plain Fortran
  const char *misplaced_component; // not NULL: the file must not be optimised, on account of this constructor
  Location constructor;
} HostHazards;

bool host_may_miscompile(void); // whether the host compiler has any of these bugs
// Takes a file that sema has analysed, before it is rewritten. What cannot be avoided is an error.
HostHazards host_find_hazards(File *file);
// For the rewriter, while it works on a statement.
void keep_outer_index(const Stmt *loop);
// For the rewriter, when it has made all its other changes.
void join_continued_literals(const Source *source);

#endif

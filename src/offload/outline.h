// Under --offload, a caller in another file wants to know of each module procedure either its body, to run it on the
// device, or which data it uses, to leave the rest there. An outline says the second without giving the source away:
//
//     block
//       use cufc_outline
//       call cufc_stays_on_host('line 12 has input or output')
//       call cufc_reads(table)
//       call cufc_writes(x)
//     end block
//
// These are calls of library procedures with no bodies, so the analyses need no rules of their own for them.
#ifndef CUFC_OFFLOAD_OUTLINE_H
#define CUFC_OFFLOAD_OUTLINE_H

#include "syntax/syntax.h"

// Sets `suits_loops` and `outline` of each host procedure in the file's modules.
void outline_procedures(File *file, bool for_openacc);

#endif

// In: the IR as lowered. Out: the same IR with what follows from its call graph filled in, ready to be emitted.
#ifndef CUFC_PASS_H
#define CUFC_PASS_H

#include "ir/ir.h"

// Works out what each function needs of others, and from that each kernel's hidden arguments, flags and memory.
void pass_close(IrModule *module);

// Makes warp operations meet on the CPU as they do on a GPU.
void pass_converge(IrModule *module);

// Marks the multiplications and additions that a GPU does in one step.
void pass_fuse(IrModule *module);

// Keeps functions out of line where inlining all calls would multiply the code beyond reason.
void pass_inlining(IrModule *module);

// Decides whether 32 bits are enough for whole offsets.
void pass_offsets(IrModule *module);

// Decides which arguments are __restrict__.
void pass_restrict(IrModule *module);

// Gives each kernel an expression, in its parameters, for the scratch memory that one thread may need.
void pass_scratch(IrModule *module);
bool is_scratch_known(const IrKernel *kernel); // or else that expression holds a guess

// Tidies each kernel's control flow, and finds the tests at its start.
void pass_guard(IrModule *module);

// Turns kernels into loops over their threads, for the CPU. It needs all the passes above.
void pass_thread_loops(IrModule *module);

// Adds the calls that --check needs. It comes last, and takes the place of pass_thread_loops.
void pass_check(IrModule *module);

#endif

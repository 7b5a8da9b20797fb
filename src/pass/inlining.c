// NVRTC inlines every call that it can, so layers of procedures that each call the next in several places would take
// it exponential time. Where that threatens, some layers are kept out of line. Other kernels are left as they are.
#include "pass/pass.h"

enum { MOST_COPIES_IN_KERNEL = 1024, MOST_COPIES_IN_LAYER = 4 };

typedef struct {
  Map copies; // from a function to the number of bodies that inlining would put into it
  bool cuts;  // a function that passes the limit is to be kept out of line
  int count;
} Census;

static int copies_in(IrFunction *function, Census *census);

static void count_call(IrExpr *expr, void *context) {
  Census *census = context;
  if (expr->kind != IR_CALL) return;
  int before = census->count, within = copies_in(expr->function, census);
  if (census->cuts && within > MOST_COPIES_IN_LAYER && !expr->function->always_inline)
    expr->function->never_inline = true;
  int total = before + (expr->function->never_inline ? 0 : 1 + within);
  census->count = total > MOST_COPIES_IN_KERNEL ? MOST_COPIES_IN_KERNEL + 1 : total;
}

static int copies_in(IrFunction *function, Census *census) {
  int *copies = map_get(&census->copies, function);
  if (copies) return *copies; // 0 within a recursion
  copies = NEW(int, 0);
  map_put(&census->copies, function, copies);
  census->count = 0;
  ir_walk(function->body, count_call, census);
  return *copies = census->count;
}

void pass_inlining(IrModule *module) {
  Census plain = {0}, cutting = {.cuts = true};
  FOR_EACH(function, module->functions) {
    bool is_entry = function->always_inline || function->linkage == IR_EXPORTED; // the first is a kernel's body
    if (is_entry && copies_in(function, &plain) > MOST_COPIES_IN_KERNEL) copies_in(function, &cutting);
  }
}

// What the files of the emitter share.
#ifndef CUFC_EMIT_INTERNAL_H
#define CUFC_EMIT_INTERNAL_H

#include "emit/emit.h"

typedef struct {
  Text text;
  int depth;
  Location loc;               // marked before each line while it is set
  const IrFunction *function; // NULL in a kernel's entry
  bool is_for_debugger;
} Output;

// Indents by the braces that it sees.
void line(Output *out, const char *pattern, ...) PRINTF_LIKE(2);
const char *c_string(const char *text);
const char *c_type(const IrType *type);
const char *c_expr(const Output *out, const IrExpr *expr);
// The call, with `first` as its leading arguments.
const char *c_call(const Output *out, const IrFunction *function, StringList first);

// `owner` is the function whose variables it uses: itself, unless it is another body for that one.
void emit_function(Output *out, const IrFunction *function, const IrFunction *owner);
void emit_arguments(Output *out, const IrKernel *kernel); // their table, with offsets into SYMBOL_parameters
void emit_kernel(Output *out, const IrKernel *kernel, int number);
typedef enum { DEBUG_DEFINE, DEBUG_DECLARE, DEBUG_UNDEFINE } DebugPart; // before a function, in it, and after it
void emit_debug_names(Output *out, const IrFunction *function, DebugPart part);
void allow_for_scalars(const IrModule *module);
void emit_import(Output *out, const IrFunction *function);
void emit_linkage(Output *out, const IrModule *module);

#endif

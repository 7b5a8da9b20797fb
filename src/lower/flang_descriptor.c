// flang's descriptor of a pointer or allocatable, which a scalar has too.
#include "base/host_compiler.h"
#include "lower/internal.h"

// A lower bound, an extent and a stride in bytes for each dimension follow. Two more words describe a derived type.
enum { BASE, ELEMENT_BYTES, KIND_OF_DATA, FIRST_DIMENSION, TYPE_WORDS = 2 };

static bool describes_type(Type type) { return type.class == TYPE_DERIVED || type.class == TYPE_ANY; }

IrType *flang_descriptor_type(const Symbol *symbol) {
  static IrType *known[CUFC_MAX_RANK + 1][2];
  bool is_derived = describes_type(symbol->type);
  IrType **type = &known[symbol->rank][is_derived];
  if (*type) return *type;
  *type = ir_begin_struct("descriptor");
  for (int i = 0; i < FIRST_DIMENSION + 3 * symbol->rank + TYPE_WORDS * is_derived; i++)
    ir_add_field(*type, format("word%d", i), i == BASE ? ir_pointer(ir_void(), false) : I8);
  ir_end_struct(*type);
  return *type;
}

// An operand's strides count characters, or else elements.
static IrExpr *stride_unit(const Operand *object) { return object->length ? ir_long(1) : element_bytes(object); }

Dimension flang_dimension(const Operand *object, int i, bool is_contiguous) {
  IrExpr *stride = ir_binary(ir_field(object->descriptor, FIRST_DIMENSION + 3 * i + 2), "/",
                             ir_max(stride_unit(object), ir_long(1)));
  if (!i && is_contiguous) stride = object->length ? object->length : ir_long(1);
  return (Dimension){.lower = ir_field(object->descriptor, FIRST_DIMENSION + 3 * i),
                     .extent = ir_field(object->descriptor, FIRST_DIMENSION + 3 * i + 1),
                     .stride = stride};
}

// As in flang's ISO_Fortran_binding.h.
static int64_t type_code(Type type) {
  int doublings = type.kind ? __builtin_ctz((unsigned)type.kind) : 0;
  switch (type.class) {
  case TYPE_INTEGER: return 7 + doublings;
  case TYPE_LOGICAL: return doublings ? 12 + doublings : 39;
  case TYPE_REAL: return type.kind == 2 ? 42 : 25 + doublings;
  case TYPE_COMPLEX: return 32 + doublings;
  case TYPE_CHARACTER: return 40;
  default: return 42;
  }
}

// The last two bytes of KIND_OF_DATA, which say whether it is a pointer, stay as the host has set them.
void flang_describe(IrExpr *descriptor, const Operand *target) {
  const int64_t version = host_compiler.major < 20 ? 20180515 : 20240719, kept = -((int64_t)1 << 48);
  for (int i = 0; i < target->rank; i++) {
    ir_assign(ir_field(descriptor, FIRST_DIMENSION + 3 * i), target->dimensions[i].lower);
    ir_assign(ir_field(descriptor, FIRST_DIMENSION + 3 * i + 1), extent_of(target, i));
    ir_assign(ir_field(descriptor, FIRST_DIMENSION + 3 * i + 2),
              ir_multiply(target->dimensions[i].stride, stride_unit(target)));
  }
  ir_assign(ir_field(descriptor, ELEMENT_BYTES), element_bytes(target));
  ir_assign(ir_field(descriptor, KIND_OF_DATA),
            ir_binary(ir_binary(ir_field(descriptor, KIND_OF_DATA), "&", ir_long(kept)), "|",
                      ir_long(version | (int64_t)target->rank << 32 | type_code(target->type) << 40)));
}

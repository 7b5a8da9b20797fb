// IR types, laid out by C's rules.
#include "ir/ir.h"

static IrType *scalar(IrType **slot, IrTypeKind kind, char letter, int bytes) {
  if (!*slot)
    *slot = NEW(IrType, .kind = kind, .size = bytes, .alignment = bytes, .name = format("cufc_%c%d", letter, bytes),
                .suffix = format("%c%d", letter, bytes));
  return *slot;
}

IrType *ir_void(void) {
  static IrType type = {.kind = IR_VOID, .name = "void"};
  return &type;
}

IrType *ir_index(void) {
  static IrType type = {.kind = IR_INDEX, .size = 8, .alignment = 8, .name = "cufc_index"};
  return &type;
}

IrType *ir_last_index(void) {
  static IrType type = {.kind = IR_INDEX, .size = 8, .alignment = 8, .name = "cufc_last_index"};
  return &type;
}

IrType *ir_integer(int bytes) {
  static IrType *types[9];
  return scalar(&types[bytes], IR_INTEGER, 'i', bytes);
}

IrType *ir_unsigned(int bytes) {
  static IrType *types[9];
  return scalar(&types[bytes], IR_INTEGER, 'u', bytes);
}

IrType *ir_real(int bytes) {
  static IrType *types[9];
  return scalar(&types[bytes], IR_REAL, 'r', bytes);
}

IrType *ir_complex(int part_bytes) {
  static IrType *types[9];
  IrType *type = scalar(&types[part_bytes], IR_COMPLEX, 'c', part_bytes);
  if (type->fields.count) return type;
  type->size = 0;
  ir_add_field(type, "re", ir_real(part_bytes));
  ir_add_field(type, "im", ir_real(part_bytes));
  return type;
}

IrType *ir_pointer(IrType *element, bool is_volatile) {
  // C++ cannot copy a volatile struct, so those accesses stay ordinary.
  is_volatile &= element->kind == IR_INTEGER || (element->kind == IR_REAL && element->size > 2);
  if (!element->pointers[is_volatile])
    element->pointers[is_volatile] =
        NEW(IrType, .kind = IR_POINTER, .size = 8, .alignment = 8, .element = element, .is_volatile = is_volatile);
  return element->pointers[is_volatile];
}

// Sizes stop far above any memory, so that their sums cannot wrap and pass a limit.
static int64_t capped(__int128 size) { return size > INT64_C(1) << 48 ? INT64_C(1) << 48 : (int64_t)size; }

IrType *ir_array(IrType *element, int64_t count) {
  static Map by_name;
  Name name = name_of(format("array_%lld_%s", (long long)count, element->name));
  IrType *type = map_get(&by_name, name);
  if (type) return type;
  type = NEW(IrType, .kind = IR_ARRAY, .size = capped((__int128)element->size * count), .alignment = element->alignment,
             .name = name, .element = element, .count = count);
  map_put(&by_name, name, type);
  PUSH(ir_module.types, type);
  return type;
}

IrType *ir_begin_struct(const char *name) {
  static int serial;
  return NEW(IrType, .kind = IR_STRUCT, .alignment = 1, .name = format("%s_t%d", name, ++serial));
}

static int64_t round_up(int64_t size, int64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

void ir_add_field(IrType *type, const char *name, IrType *field) {
  int64_t offset = round_up(type->size, field->alignment);
  PUSH(type->fields, (IrField){name, field, offset});
  type->size = capped(offset + field->size);
  if (field->alignment > type->alignment) type->alignment = field->alignment;
}

void ir_end_struct(IrType *type) {
  type->size = round_up(type->size, type->alignment);
  PUSH(ir_module.types, type);
}

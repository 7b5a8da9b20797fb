// Entries that depend on gfortran's own calling convention. A type with bound or FINAL procedures may not be passed to
// TYPE(*), and CLASS(*) may not be passed to BIND(C), so such objects arrive in gfortran's class container.
// flang calls the same entries with standard descriptors.
#include "runtime/core/entries.h"
#include <string.h>

typedef struct {
  char *base;
  long long offset;
  size_t element;
  int version;
  signed char rank, type;
  short attribute;
  long long span;
  struct {
    long long stride, lower, upper;
  } dimension[CUFC_MAX_RANK];
  const struct {
    int hash;
    size_t size;
  } * table;
} Object;

static View *view_from_object(View *view, const Object *object, const char *site) {
  *view = (View){0};
  if (!object || !object->base) return view;
  if (is_from_flang((const Descriptor *)object)) {
    view_from_descriptor(view, (const Descriptor *)object);
    return view;
  }
  view->base = object->base;
  view->element = (long long)object->table->size;
  view->rank = (unsigned char)object->rank;
  // Given a%b, gfortran 12 describes a instead.
  if (view->rank && object->element > object->table->size)
    die(site, "a component of an array cannot be copied or passed to a kernel when its type has bound procedures");
  for (int d = 0; d < view->rank; d++) {
    view->dimension[d].extent = larger(object->dimension[d].upper - object->dimension[d].lower + 1, 0);
    view->dimension[d].stride = object->dimension[d].stride * view->element;
  }
  return view;
}

// For a variable that comes in gfortran's own descriptor, which is laid out like the start of an Object.
void cufc_allocate_native(void *variable, bool is_pointer, const long long *lower, const long long *upper,
                          CufcSpace space, const char *site, int *stat, const char *key, void *const *at) {
  if (is_from_flang(variable)) {
    cufc_allocate_variable(variable, is_pointer, lower, upper, space, site, stat, key, at);
    return;
  }
  Object *native = variable;
  _Alignas(Descriptor) char room[sizeof(Descriptor) + sizeof native->dimension];
  Descriptor *standard = (Descriptor *)room;
  *standard = (Descriptor){.base = native->base, .element = native->element, .rank = native->rank};
  cufc_allocate_variable(standard, is_pointer, lower, upper, space, site, stat, key, at);
  if (stat && *stat) return;
  native->base = standard->base;
  native->span = (long long)native->element;
  native->offset = 0;
  for (int d = 0; d < native->rank; d++) {
    native->dimension[d].stride = standard->dimension[d].stride / native->span;
    native->dimension[d].lower = lower[d];
    native->dimension[d].upper = upper[d];
    native->offset -= lower[d] * native->dimension[d].stride;
  }
}

// Gives an allocatable array the distance between its elements, which gfortran may have left unset.
void cufc_set_span_of_any_(Object *array, const long long *bytes) {
  if (array->base && array->span != *bytes) array->span = *bytes; // other threads may be reading it
}

#define SET_SPAN(code)                                                                                                 \
  __typeof__(cufc_set_span_of_any_) cufc_set_span_##code##_ __attribute__((alias("cufc_set_span_of_any_")))
SET_SPAN(i1);
SET_SPAN(i2);
SET_SPAN(i4);
SET_SPAN(i8);
SET_SPAN(i16);
SET_SPAN(l1);
SET_SPAN(l2);
SET_SPAN(l4);
SET_SPAN(l8);
SET_SPAN(l16);
SET_SPAN(r4);
SET_SPAN(r8);
SET_SPAN(c4);
SET_SPAN(c8);

static size_t descriptor_bytes(const Object *array) {
  return offsetof(Object, dimension) + (unsigned char)array->rank * sizeof array->dimension[0];
}

void cufc_save_descriptor_(void *saved, const Object *array) {
  if (array) memcpy(saved, array, descriptor_bytes(array));
}

void cufc_restore_descriptor_(const Object *saved, Object *array) {
  if (array) memcpy(array, saved, descriptor_bytes(saved));
}

// The strides must be whole elements.
void cufc_point_at_pushed_(Object *pointer) {
  const View *view = pop_argument();
  pointer->base = view->base;
  pointer->span = view->element;
  pointer->offset = 0;
  for (int d = 0; d < view->rank; d++) {
    pointer->dimension[d].stride = view->dimension[d].stride / view->element;
    pointer->dimension[d].lower = 1;
    pointer->dimension[d].upper = view->dimension[d].extent;
    pointer->offset -= pointer->dimension[d].stride;
  }
}

void cufc_copy_object_(const Object *to, const Object *from, const long long *how, const char *site) {
  View target, source;
  assign(view_from_object(&target, to, site), view_from_object(&source, from, site), *how, site);
}

void cufc_copy_out_object_(const Object *to, const Object *from, const long long *how, const char *site)
    __attribute__((alias("cufc_copy_object_")));

long long cufc_byte_count_object_(const Object *object, const char *site) {
  View view;
  if (!view_from_object(&view, object, site)->base) die(site, "the value being read is not allocated");
  return view_bytes(&view);
}

void cufc_gather_object_(void *to, const Object *from, const char *site) {
  View target, source;
  view_packed_like(&target, view_from_object(&source, from, site), to);
  assign(&target, &source, 0, site);
}

void cufc_pack_object_(Packed *packed, const Object *object, const int *copy_in, const char *site) {
  View view;
  pack(packed, view_from_object(&view, object, site), *copy_in, site);
}

void cufc_upload_object_(Packed *packed, const Object *object, const char *site) {
  View view;
  upload(packed, view_from_object(&view, object, site), CUFC_DEVICE, site);
}

void cufc_upload_managed_object_(Packed *packed, const Object *object, const char *site) {
  View view;
  upload(packed, view_from_object(&view, object, site), CUFC_MANAGED, site);
}

void cufc_acc_data_object_(const Object *object, const long long *action, const char *name, const char *site) {
  View view;
  acc_data(view_from_object(&view, object, site), *action, name, site);
}

void cufc_acc_attach_object_(char *const *parent, const long long *bytes, const Object *target, const bool *attaches,
                             const char *site) {
  acc_attach(*parent, *bytes, view_from_object(&(View){0}, target, site), *attaches, site);
}

void cufc_host_reads_object_(const Object *object, const char *site) {
  release_view(view_from_object(&(View){0}, object, site), KEEP_COPY, site);
}

void cufc_host_writes_object_(const Object *object, const char *site) {
  release_view(view_from_object(&(View){0}, object, site), GIVE_BACK, site);
}

void cufc_host_drops_object_(const Object *object, const char *site) {
  release_view(view_from_object(&(View){0}, object, site), DISCARD, site);
}

void cufc_host_leaves_object_(const Object *object, const char *site) {
  release_view(view_from_object(&(View){0}, object, site), DISCARD_UNLESS_STATIC, site);
}

void cufc_host_consults_object_(const Object *object, const char *site) {
  borrow_view(view_from_object(&(View){0}, object, site), false, site);
}

void cufc_host_borrows_object_(const Object *object, const char *site) {
  borrow_view(view_from_object(&(View){0}, object, site), true, site);
}

void cufc_push_object_(const Object *object) { view_from_object(push_argument(), object, NULL); }

void cufc_copy_end_(const Object *object, const int *all_to_managed, const char *site) {
  View view;
  deep_copy_end(view_from_object(&view, object, site), *all_to_managed, site);
}

long long cufc_object_size_(const Object *object) {
  const Descriptor *standard = (const Descriptor *)object;
  return (long long)(is_from_flang(standard) ? standard->element : object->table->size);
}

void cufc_object_at_(char **result, size_t length, const Object *object) {
  (void)length;
  *result = object->base;
}

void *cufc_bytes_at_pointer_(void *const *address) { return *address; }
void *cufc_bytes_at_device_pointer_(void *const *address) { return *address; }

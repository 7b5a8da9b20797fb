// cudaMemcpy, cudaMemset and their kin. An operand names where a run of elements starts, as in sequence association.
#include "runtime/core/api.h"
#include <string.h>

// A call from a file that cufc did not translate has only the routine's name.
static const char *take_site(const char *routine) {
  const char *site = this_thread.site;
  this_thread.site = NULL;
  return site ? site : routine;
}

When api_now(void) { return (When){this_thread.default_stream, false, take_site("cudaMemcpy or cudaMemset")}; }

When api_later(const Descriptor *direction_or_stream, const Descriptor *stream) {
  if (!stream && direction_or_stream) {
    unsigned long long value = read_integer(direction_or_stream);
    bool is_wide = direction_or_stream->element == sizeof(void *);
    if (!value || value > cudaMemcpyDefault || (is_wide && value <= cudaStreamPerThread)) stream = direction_or_stream;
  }
  return (When){stream ? read_stream(stream) : this_thread.default_stream, true,
                take_site("cudaMemcpyAsync or cudaMemsetAsync")};
}

// Equally spaced rows, in bytes.
typedef struct {
  long long offset, pitch, width, height;
} Rows;

typedef struct {
  View view;
  bool packed; // a section with gaps is first made contiguous
  StandIn stand_in;
} Operand;

static int open_operand(Operand *operand, const Descriptor *given, Rows rows, void *stream) {
  View *view = &operand->view;
  view_from_descriptor(view, given);
  if (!view->base || rows.offset < 0) return cudaErrorInvalidValue;
  operand->packed = !view_is_contiguous(view);
  if (operand->packed) {
    if (rows.offset + (rows.height - 1) * rows.pitch + rows.width > view_bytes(view)) return cudaErrorInvalidValue;
    TRY(stand_in_begin(&operand->stand_in, view, locate(view->base).space, true, stream));
    view->base = operand->stand_in.packed.base;
  }
  *view = (View){view->base + rows.offset, 1, 2, {{rows.width, 1}, {rows.height, rows.pitch}}};
  return 0;
}

static int close_operand(Operand *operand, bool written, int status, void *stream) {
  if (!operand->packed) return status;
  int closed = stand_in_end(&operand->stand_in, written && !status, stream);
  return status ? status : closed;
}

static int copy_bytes(const View *to, const View *from, When when) {
  if (backend->inspect) backend->inspect(to, INSPECT_LIFETIME, when.site);
  if (backend->inspect) backend->inspect(from, INSPECT_LIFETIME, when.site);
  Place to_place = locate(to->base), from_place = locate(from->base);
  if (!lies_within(to, &to_place) || !lies_within(from, &from_place)) return cudaErrorInvalidValue;
  void *begun = profiling ? profile_begin(when.stream) : NULL;
  long long width = to->dimension[0].extent, height = to->dimension[1].extent;
  int status;
  if (!when.asynchronous || to_place.space == CUFC_CONSTANT)
    status = transfer(to, from, when.stream);
  else if (view_is_contiguous(to) && view_is_contiguous(from))
    status = backend->copy(to->base, from->base, width * height, when.stream);
  else
    status = backend->copy_rows(to->base, to->dimension[1].stride, from->base, from->dimension[1].stride, width, height,
                                when.stream);
  if (begun) profile_copy(begun, when.stream, to->base, from->base, when.site, width * height);
  return status;
}

static int copy_operands(const Descriptor *to, Rows to_rows, const Descriptor *from, Rows from_rows, When when) {
  if (to_rows.width < 0 || to_rows.height < 0) return cudaErrorInvalidValue;
  if (!to_rows.width || !to_rows.height) return 0;
  if (to_rows.pitch < to_rows.width || from_rows.pitch < from_rows.width) return cudaErrorInvalidPitchValue;
  Operand target, source;
  TRY(open_operand(&source, from, from_rows, when.stream));
  int status = open_operand(&target, to, to_rows, when.stream);
  if (!status) {
    when.asynchronous &= !source.packed && !target.packed;
    status = close_operand(&target, true, copy_bytes(&target.view, &source.view, when), when.stream);
  }
  return close_operand(&source, false, status, when.stream);
}

// A c_ptr or c_devptr arrives as one byte, and then counts are bytes. Otherwise they follow the destination.
static long long unit_of(const Descriptor *to, const Descriptor *from) {
  return from->element == 1 ? 1 : (long long)to->element;
}

int api_copy(const Descriptor *to, long long to_offset, const Descriptor *from, long long from_offset, long long count,
             When when) {
  long long unit = unit_of(to, from), bytes = count * unit;
  return copy_operands(to, (Rows){to_offset * unit, bytes, bytes, 1}, from, (Rows){from_offset * unit, bytes, bytes, 1},
                       when);
}

int api_copy_rows(const Descriptor *to, long long to_pitch, const Descriptor *from, long long from_pitch,
                  long long width, long long height, When when) {
  long long unit = unit_of(to, from);
  return copy_operands(to, (Rows){0, to_pitch * unit, width * unit, height}, from,
                       (Rows){0, from_pitch * unit, width * unit, height}, when);
}

int api_copy_volume(const VolumeCopy *copy, When when) {
  Extent extent = copy->extent;
  const PitchedPointer *to = &copy->to.volume, *from = &copy->from.volume;
  if (extent.width < 0 || extent.height < 0 || extent.depth < 0 || !to->address || !from->address)
    return cudaErrorInvalidValue;
  if (copy->to.x + extent.width > to->pitch || copy->from.x + extent.width > from->pitch)
    return cudaErrorInvalidPitchValue;
  for (long long z = 0; z < extent.depth && extent.width && extent.height; z++) {
    char *target = to->address + ((copy->to.z + z) * to->height + copy->to.y) * to->pitch + copy->to.x;
    char *source = from->address + ((copy->from.z + z) * from->height + copy->from.y) * from->pitch + copy->from.x;
    TRY(copy_bytes(&(View){target, 1, 2, {{extent.width, 1}, {extent.height, to->pitch}}},
                   &(View){source, 1, 2, {{extent.width, 1}, {extent.height, from->pitch}}}, when));
  }
  return 0;
}

// A value of another size than the element has a plain meaning only for bytes, or if it is zero.
static bool fit_value(char *element, size_t size, const Descriptor *value) {
  memset(element, 0, size);
  if (value->element == size || size == 1) return memcpy(element, value->base, size);
  for (size_t i = 0; i < value->element; i++)
    if (value->base[i]) return false;
  return true;
}

int api_set_rows(const Descriptor *to, long long pitch, const Descriptor *value, long long width, long long height,
                 When when) {
  long long unit = (long long)to->element;
  char element[unit + 1];
  if (width < 0 || height < 0 || pitch < width || !fit_value(element, unit, value)) return cudaErrorInvalidValue;
  if (!width || !height) return 0;
  Operand target;
  TRY(open_operand(&target, to, (Rows){0, pitch * unit, width * unit, height}, when.stream));
  View elements = {target.view.base, unit, 2, {{width, unit}, {height, pitch * unit}}};
  if (backend->inspect) backend->inspect(&elements, INSPECT_LIFETIME, when.site);
  void *begun = profiling ? profile_begin(when.stream) : NULL;
  int status = fill(&elements, element, when.stream);
  if (begun) profile_copy(begun, when.stream, elements.base, NULL, when.site, view_bytes(&elements));
  return close_operand(&target, true, status, when.stream);
}

int api_set(const Descriptor *to, const Descriptor *value, long long count, When when) {
  return api_set_rows(to, count, value, count, 1, when);
}

int api_set_volume(const PitchedPointer *volume, char value, const Extent *extent) {
  if (extent->depth < 0) return cudaErrorInvalidValue;
  Descriptor byte = {.base = &value, .element = 1};
  for (long long z = 0; z < extent->depth; z++) {
    Descriptor plane = {.base = volume->address + z * volume->height * volume->pitch, .element = 1};
    TRY(api_set_rows(&plane, volume->pitch, &byte, extent->width, extent->height, api_now()));
  }
  return 0;
}

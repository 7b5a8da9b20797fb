// Assignment and argument packing in host code, for data in any memory.
#include "runtime/core/api.h"
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

void *stream_for(const Place *first, const Place *second) {
  if (first->block && first->block->stream) return first->block->stream;
  return second->block && second->block->stream ? second->block->stream : this_thread.default_stream;
}

// An element or section of what is not allocated lies close to address 0.
static bool is_unallocated(const View *view) {
  enum { NEVER_MAPPED = 4096 };
  return !view->base || ((uintptr_t)view->base + NEVER_MAPPED < 2U * NEVER_MAPPED && view_count(view));
}

static void check_shapes(const View *to, const View *from, long long how, const char *site) {
  if (is_unallocated(to)) die(site, "the variable being assigned to is not allocated");
  if (is_unallocated(from)) die(site, "the value being assigned is not allocated");
  if (to->element != from->element)
    die(site, "cannot copy elements of %lld bytes to elements of %lld bytes", from->element, to->element);
  if (!from->rank || (how & CUFC_COPY_RESHAPED ? view_count(from) >= view_count(to) : views_conform(to, from))) return;
  char to_shape[256], from_shape[256];
  die(site, "cannot assign an array of shape %s to one of shape %s",
      view_shape_text(from_shape, sizeof from_shape, from), view_shape_text(to_shape, sizeof to_shape, to));
}

static int broadcast(const View *to, const View *from, void *stream) {
  // Going by way of the host also takes care of a value that is an element of the array.
  StandIn value;
  TRY(stand_in_begin(&value, from, CUFC_HOST, true, stream));
  int status = fill(to, value.packed.base, stream);
  stand_in_end(&value, false, stream);
  return status;
}

// RESHAPE may leave the end of its source unused.
static int transfer_leading(const View *to, const View *from, CufcSpace space, void *stream) {
  View leading;
  view_of_run(&leading, from->base, from->element, view_count(to));
  if (view_is_contiguous(from)) return transfer(to, &leading, stream);
  StandIn packed;
  TRY(stand_in_begin(&packed, from, is_on_device(space) ? CUFC_DEVICE : CUFC_HOST, true, stream));
  leading.base = packed.packed.base;
  int status = transfer(to, &leading, stream);
  stand_in_end(&packed, false, stream);
  return status;
}

static bool is_upload(const View *to, const View *from, const char *site) {
  enter_or_die(site);
  return to->base && is_on_device(locate(to->base).space) && !is_on_device(locate(from->base).space);
}

// NVIDIA's own examples fetch one rank's columns into an array made for those of all ranks. x3d2 uploads a vector
// into a longer one.
static bool narrow_to_leading_columns(View *narrowed, const View *to, const View *from, const char *site) {
  static _Atomic bool warned;
  int last = to->rank - 1;
  if (last < 0 || from->rank != to->rank || !from->base || from->dimension[last].extent >= to->dimension[last].extent)
    return false;
  if (!last && !is_upload(to, from, site)) return false;
  *narrowed = *to;
  narrowed->dimension[last].extent = from->dimension[last].extent;
  if (!views_conform(narrowed, from)) return false;
  char to_shape[256], from_shape[256];
  if (!atomic_exchange(&warned, true))
    fprintf(stderr, "%s: warning: an array of shape %s is assigned to one of shape %s, whose end is left as it was\n",
            site, view_shape_text(from_shape, sizeof from_shape, from), view_shape_text(to_shape, sizeof to_shape, to));
  return true;
}

// Host memory may end where a device array starts, so only an address that cannot be read is known to be a mistake.
static bool precedes_device_array(const View *view, uintptr_t alignment) {
  const Block *block = block_find(view->base + alignment - (uintptr_t)view->base % alignment);
  char byte;
  return block && is_on_device(block->space) &&
         process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){view->base, 1}, 1, 0) < 0 &&
         errno == EFAULT;
}

// Whether an element lies just past the end of a device array, where it would be taken for host memory. That ends the
// run, except in the padding that nvfortran leaves after static data, which programs write to unawares.
static bool is_in_padding(const View *view, const Place *place, bool may_be_skipped, const char *site) {
  enum { PADDED_TO = 16, ALIGNED_TO = 256 };
  static atomic_bool warned;
  if (view->rank || place->block) return false;
  if (place->space == CUFC_HOST && precedes_device_array(view, ALIGNED_TO))
    die(site, "the copy failed: a subscript is outside its array");
  const Block *block = block_find(view->base - 1 - (uintptr_t)(view->base - 1) % ALIGNED_TO);
  if (!block || !is_on_device(block->space)) return false;
  if (may_be_skipped && block->owner == OWNER_STATIC &&
      view->base + view_bytes(view) <= block->end + -(uintptr_t)block->end % PADDED_TO) {
    if (!atomic_exchange(&warned, true))
      fprintf(stderr, "%s: warning: a subscript is just past the end of its array, so nothing is assigned\n", site);
    return true;
  }
  if (backend->inspect) backend->inspect(view, INSPECT_BOUNDS, site);
  if (place->space == CUFC_HOST) die(site, "the copy failed: a subscript is outside its array");
  return false;
}

void assign(const View *to, const View *from, long long how, const char *site) {
  View narrowed;
  bool is_lenient = !(how & CUFC_COPY_CHECKED);
  if (is_lenient && !(how & CUFC_COPY_RESHAPED) && narrow_to_leading_columns(&narrowed, to, from, site)) to = &narrowed;
  check_shapes(to, from, how, site);
  if (!view_bytes(to)) return;
  enter_or_die(site);
  Place to_place = locate(to->base), from_place = locate(from->base);
  if (is_in_padding(to, &to_place, is_lenient, site) || is_in_padding(from, &from_place, false, site)) return;
  if (backend->inspect) backend->inspect(to, INSPECT_BOUNDS, site);
  if (backend->inspect) backend->inspect(from, INSPECT_BOUNDS, site);
  void *stream = stream_for(&to_place, &from_place), *begun = profiling ? profile_begin(stream) : NULL;
  bool is_fill = !from->rank && view_count(to) > 1;
  int status;
  if (is_fill)
    status = is_on_device(from_place.space) || !is_on_device(to_place.space) ? broadcast(to, from, stream)
                                                                             : fill(to, from->base, stream);
  else if (view_count(from) > view_count(to))
    status = transfer_leading(to, from, from_place.space, stream);
  else
    status = transfer_between(to, &to_place, from, &from_place, stream);
  if (status == cudaErrorInvalidValue)
    die(site, "the copy failed: a subscript is outside its array, or the memory has been released");
  check(status, site, "the copy");
  if (profiling) profile_copy(begun, stream, to->base, is_fill ? NULL : from->base, site, view_bytes(to));
}

void cufc_copy(const Descriptor *to, const Descriptor *from, long long how, const char *site) {
  View target, source;
  view_from_descriptor(&target, to);
  view_from_descriptor(&source, from);
  assign(&target, &source, how, site);
}

void cufc_copy_out(const Descriptor *to, const Descriptor *from, long long how, const char *site)
    __attribute__((alias("cufc_copy")));

long long cufc_byte_count(const Descriptor *array, const char *site) {
  View view;
  view_from_descriptor(&view, array);
  if (!view.base) die(site, "the value being read is not allocated");
  return view_bytes(&view);
}

void cufc_gather(void *to, const Descriptor *from, const char *site) {
  View target, source;
  view_from_descriptor(&source, from);
  view_packed_like(&target, &source, to);
  assign(&target, &source, 0, site);
}

long long cufc_integer_or(const Descriptor *variable, long long otherwise, const char *site) {
  if (!variable || !variable->base) return otherwise;
  _Alignas(16) char value[16];
  cufc_gather(value, variable, site);
  return read_integer(&(Descriptor){.base = value, .element = variable->element});
}

static void describe(Packed *packed, const View *view) {
  *packed = (Packed){.address = view->base};
  for (int d = 0; d < CUFC_MAX_RANK; d++) packed->extent[d] = d < view->rank ? view->dimension[d].extent : 1;
}

// The callee may use any stream, so both ends wait for the whole device.
static void make_stand_in(Packed *packed, const View *view, CufcSpace space, bool copy_in, const char *site) {
  void *stream = this_thread.default_stream, *begun = profiling && copy_in ? profile_begin(stream) : NULL;
  packed->stand_in = must_allocate(sizeof *packed->stand_in);
  check(stand_in_begin(packed->stand_in, view, space, copy_in, stream), site, "making a temporary copy of an argument");
  check(wait_for_stream(stream), site, "making a temporary copy of an argument");
  packed->address = packed->stand_in->packed.base;
  if (begun) profile_copy(begun, stream, packed->address, view->base, site, view_bytes(view));
}

void pack(Packed *packed, const View *view, bool copy_in, const char *site) {
  describe(packed, view);
  if (!view->base || view_is_contiguous(view)) return;
  enter_or_die(site);
  make_stand_in(packed, view, locate(view->base).space, copy_in, site);
}

void upload(Packed *packed, const View *view, CufcSpace space, const char *site) {
  describe(packed, view);
  if (!view->base) return;
  enter_or_die(site);
  make_stand_in(packed, view, space, true, site);
}

void cufc_pack(Packed *packed, const Descriptor *array, const int *copy_in, const char *site) {
  View view;
  view_from_descriptor(&view, array);
  pack(packed, &view, *copy_in, site);
}

void cufc_upload(Packed *packed, const Descriptor *value, const char *site) {
  View view;
  view_from_descriptor(&view, value);
  upload(packed, &view, CUFC_DEVICE, site);
}

void cufc_upload_managed(Packed *packed, const Descriptor *value, const char *site) {
  View view;
  view_from_descriptor(&view, value);
  upload(packed, &view, CUFC_MANAGED, site);
}

void cufc_unpack(Packed *packed, const int *wanted, const char *site) {
  bool copy_out = *wanted;
  StandIn *stand_in = packed->stand_in;
  if (!stand_in) return;
  enter_or_die(site);
  check(wait_for_device(), site, "waiting for the device");
  void *stream = this_thread.default_stream, *begun = profiling && copy_out ? profile_begin(stream) : NULL;
  if (copy_out) check(transfer(&stand_in->original, &stand_in->packed, stream), site, "copying an argument back");
  if (begun) profile_copy(begun, stream, stand_in->original.base, packed->address, site, view_bytes(&stand_in->packed));
  check(stand_in_end(stand_in, false, stream), site, "copying an argument back");
  free(stand_in);
  packed->stand_in = NULL;
}

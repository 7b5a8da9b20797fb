// Moves array elements between any two kinds of memory, choosing the cheapest way that the strides allow.
#include "runtime/core/runtime.h"
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mirror_lock = PTHREAD_MUTEX_INITIALIZER;

void note_written(const Place *place) {
  if (place->space == CUFC_CONSTANT) place->block->stale = true;
}

int read_constant(void *to, const void *from, size_t bytes) {
  Block *block = block_find(from);
  if (!block || block->space != CUFC_CONSTANT || (const char *)from + bytes > block->end)
    return transfer_bytes(to, from, bytes, this_thread.default_stream);
  size_t size = block->end - block->start;
  int status = 0;
  pthread_mutex_lock(&mirror_lock);
  if (!block->mirror) block->mirror = must_allocate(size);
  if (block->stale) {
    status = wait_for_device();
    if (!status) status = transfer_bytes(block->mirror, block->start, size, NULL);
    block->stale = status != 0;
  }
  memcpy(to, block->mirror + ((const char *)from - block->start), bytes);
  pthread_mutex_unlock(&mirror_lock);
  return status;
}

// Repeats a store of host values in the host copy of CONSTANT data, which spares the next launch reading it back.
static void update_mirror(const Place *place, const View *to, const View *from_host) {
  if (place->space != CUFC_CONSTANT) return;
  pthread_mutex_lock(&mirror_lock);
  if (from_host && !place->block->stale) {
    View mirrored = *to;
    mirrored.base = place->block->mirror + (to->base - place->start);
    move_on_host(&mirrored, from_host);
  } else {
    place->block->stale = true;
  }
  pthread_mutex_unlock(&mirror_lock);
}

static bool is_remote(const Place *place) {
  return !host_can_reach(place->space) && place->device != this_thread.device;
}

// Strided device data can be moved only by the device that holds it.
static int move_at(const Place *place, const View *to, const View *from, void *stream) {
  if (!is_on_device(place->space)) {
    TRY(wait_for_stream(stream));
    move_on_host(to, from);
    return 0;
  }
  if (!is_remote(place)) return backend->move(to, from, stream);
  int current = this_thread.device;
  TRY(wait_for_stream(stream));
  TRY(select_device(place->device));
  int status = backend->move(to, from, NULL);
  if (!status) status = wait_for_stream(NULL);
  TRY(select_device(current));
  return status;
}

static int make_room(StandIn *stand_in, const View *view, CufcSpace space, int device) {
  size_t bytes = view_bytes(view);
  stand_in->original = *view;
  stand_in->block = NULL;
  if (space == CUFC_HOST) {
    view_packed_like(&stand_in->packed, view, malloc(bytes ? bytes : 1));
    return stand_in->packed.base ? 0 : cudaErrorMemoryAllocation;
  }
  int current = this_thread.device;
  if (device != current) TRY(select_device(device));
  int status = block_allocate(&stand_in->block, bytes, space, OWNER_RUNTIME, "");
  if (device != current) TRY(select_device(current));
  TRY(status);
  view_packed_like(&stand_in->packed, view, stand_in->block->start);
  return 0;
}

static int make_room_beside(StandIn *stand_in, const View *view, const Place *place) {
  return make_room(stand_in, view, is_on_device(place->space) ? CUFC_DEVICE : CUFC_HOST,
                   is_remote(place) ? place->device : this_thread.device);
}

static int release_room(StandIn *stand_in, int status) {
  int released = 0;
  if (stand_in->block)
    released = block_release(stand_in->block);
  else
    free(stand_in->packed.base);
  return status ? status : released;
}

int stand_in_begin(StandIn *stand_in, const View *view, CufcSpace space, bool copy_in, void *stream) {
  TRY(make_room(stand_in, view, space == CUFC_CONSTANT ? CUFC_DEVICE : space, this_thread.device));
  int status = copy_in ? transfer(&stand_in->packed, view, stream) : 0;
  return status ? release_room(stand_in, status) : 0;
}

int stand_in_end(StandIn *stand_in, bool copy_out, void *stream) {
  return release_room(stand_in, copy_out ? transfer(&stand_in->original, &stand_in->packed, stream) : 0);
}

// Whether the view is `width` contiguous bytes repeated at one pitch.
static bool as_rows(const View *view, long long width, long long *pitch) {
  View simple;
  view_simplify(&simple, view);
  *pitch = simple.rank == 2 ? simple.dimension[1].stride : width;
  return simple.dimension[0].stride == view->element && *pitch >= width && *pitch < INT_MAX &&
         (simple.rank == 1 || (simple.rank == 2 && simple.dimension[0].extent * view->element == width));
}

static long long row_bytes(const View *view) {
  View simple;
  view_simplify(&simple, view);
  return simple.dimension[0].extent * view->element;
}

typedef struct {
  const View *view;
  Place place;
} Side;

static bool is_own_device_memory(const Place *place) { return !host_can_reach(place->space) && !is_remote(place); }

// Whether the back end has made the copy on several threads. The device's side must be contiguous for that.
static bool stage(const Side *to, const Side *from, void *stream, int *status) {
  bool to_device = from->place.space == CUFC_HOST;
  const Side *far = to_device ? to : from, *near = to_device ? from : to;
  return backend->stage && near->place.space == CUFC_HOST && is_own_device_memory(&far->place) &&
         view_is_contiguous(far->view) && to->view->element == from->view->element &&
         backend->stage(far->view->base, near->view, to_device, stream, status);
}

static int copy_packed(const Side *to, const Side *from, void *stream) {
  int status;
  if (stage(to, from, stream, &status)) return status;
  return backend->copy(to->view->base, from->view->base, view_bytes(to->view), stream);
}

static int unpack_into(const Side *to, const Side *packed, void *stream) {
  if (view_is_contiguous(to->view)) return copy_packed(to, packed, stream);
  int status;
  if (stage(to, packed, stream, &status)) return status;
  StandIn landing;
  TRY(make_room_beside(&landing, to->view, &to->place));
  status = copy_packed(&(Side){&landing.packed, locate(landing.packed.base)}, packed, stream);
  if (!status) status = move_at(&to->place, to->view, &landing.packed, stream);
  return release_room(&landing, status);
}

static int pack_then_copy(const Side *to, const Side *from, bool adjacent, void *stream) {
  StandIn packed;
  TRY(make_room_beside(&packed, from->view, &from->place));
  int status = move_at(&from->place, &packed.packed, from->view, stream);
  Side source = {&packed.packed, locate(packed.packed.base)};
  if (!status)
    status = adjacent ? move_at(&to->place, to->view, source.view, stream) : unpack_into(to, &source, stream);
  if (!status) status = wait_for_stream(stream);
  return release_room(&packed, status);
}

static bool overlap(const View *a, const View *b) {
  char *a_start, *a_end, *b_start, *b_end;
  view_span(a, &a_start, &a_end);
  view_span(b, &b_start, &b_end);
  return a_start < b_end && b_start < a_end;
}

static int route(const Side *to, const Side *from, void *stream) {
  bool on_device = is_on_device(to->place.space), remote = is_remote(&to->place) || is_remote(&from->place);
  bool adjacent = on_device == is_on_device(from->place.space) && !remote; // one processor reaches both
  if (overlap(to->view, from->view)) return pack_then_copy(to, from, adjacent, stream);
  if (adjacent && !on_device) return move_at(&to->place, to->view, from->view, stream);
  int status;
  if (stage(to, from, stream, &status)) return status;
  long long bytes = view_bytes(to->view);
  bool from_contiguous = view_is_contiguous(from->view);
  if (from_contiguous && view_is_contiguous(to->view))
    return backend->copy(to->view->base, from->view->base, bytes, stream);
  // The copy engines are slow on short rows.
  long long width = smaller(row_bytes(to->view), row_bytes(from->view)), to_pitch, from_pitch;
  if (width >= 128 && !remote && as_rows(to->view, width, &to_pitch) && as_rows(from->view, width, &from_pitch))
    return backend->copy_rows(to->view->base, to_pitch, from->view->base, from_pitch, width, bytes / width, stream);
  if (adjacent) return backend->move(to->view, from->view, stream);
  return from_contiguous ? unpack_into(to, from, stream) : pack_then_copy(to, from, false, stream);
}

// Our streams are not ordered with another device's.
static int wait_for_owner(const Place *place) {
  if (!is_remote(place)) return 0;
  int current = this_thread.device;
  TRY(select_device(place->device));
  int status = wait_for_device();
  TRY(select_device(current));
  return status;
}

bool lies_within(const View *view, const Place *place) {
  char *start, *end;
  view_span(view, &start, &end);
  return !place->block || place->block->owner == OWNER_REGISTERED || (start >= place->start && end <= place->end);
}

// A store past the end of a block would corrupt its neighbour unseen.
static int check_side(const Side *side) {
  return lies_within(side->view, &side->place) ? wait_for_owner(&side->place) : cudaErrorInvalidValue;
}

// A graph's kernels get CONSTANT data as it was when the graph was launched, so the graph must not change it.
static int check_target(const Side *side, void *stream) {
  TRY(check_side(side));
  return side->place.space == CUFC_CONSTANT && is_captured(stream) ? cudaErrorStreamCaptureUnsupported : 0;
}

int transfer_between(const View *to, const Place *to_place, const View *from, const Place *from_place, void *stream) {
  Side target = {to, *to_place}, source = {from, *from_place};
  TRY(check_target(&target, stream));
  TRY(check_side(&source));
  TRY(route(&target, &source, stream));
  if (host_can_reach(target.place.space) || host_can_reach(source.place.space) || is_remote(&target.place) ||
      is_remote(&source.place))
    TRY(wait_for_stream(stream));
  update_mirror(&target.place, to, is_on_device(source.place.space) ? NULL : from);
  return 0;
}

int transfer(const View *to, const View *from, void *stream) {
  if (!view_bytes(to)) return 0;
  Place to_place = locate(to->base), from_place = locate(from->base);
  return transfer_between(to, &to_place, from, &from_place, stream);
}

int transfer_bytes(void *to, const void *from, size_t bytes, void *stream) {
  View target, source;
  view_of_run(&target, to, 1, (long long)bytes);
  view_of_run(&source, from, 1, (long long)bytes);
  return transfer(&target, &source, stream);
}

// The width of a memset that would store the value, or 0.
static int memset_width(const char *address, const char *value, long long element) {
  for (int width = 1; width <= 4; width *= 2)
    if (element % width == 0 && (uintptr_t)address % width == 0 && !memcmp(value, value + width, element - width))
      return width;
  return 0;
}

static int send_seed(char *address, const void *value, long long element, long long count, void *stream) {
  View seed, repeated;
  view_of_run(&seed, must_allocate(count * element), element, count);
  view_repeated(&repeated, value, element, count);
  move_on_host(&seed, &repeated);
  int status = backend->copy(address, seed.base, count * element, stream); // has read pageable memory on return
  free(seed.base);
  return status;
}

// A graph would read host memory long after we had freed it.
static int store_in_pieces(char *address, const char *value, long long element, void *stream) {
  int width = ((uintptr_t)address | element) % 4 ? 1 : 4;
  for (long long at = 0; at < element; at += width) {
    unsigned word = 0;
    memcpy(&word, value + at, width);
    TRY(backend->set(address + at, word, width, 1, stream));
  }
  return 0;
}

// Sends a seed, then doubles it on the device; the source stays small enough to be read from cache.
static int fill_by_doubling(char *address, const void *value, long long element, long long count, void *stream) {
  enum { SEED_BYTES = 32 << 10, MOST_BYTES = 16 << 20 };
  bool captured = is_captured(stream);
  long long done = captured ? 1 : smaller(count, larger(SEED_BYTES / element, 1));
  TRY(captured ? store_in_pieces(address, value, element, stream) : send_seed(address, value, element, done, stream));
  for (long long step; done < count; done += step) {
    step = smaller(smaller(done, count - done), larger(MOST_BYTES / element, 1));
    TRY(backend->copy(address + done * element, address, step * element, stream));
  }
  return 0;
}

static int fill_strided(const Side *to, const void *value, void *stream) {
  View one, repeated;
  view_of_run(&one, value, to->view->element, 1);
  StandIn copy;
  TRY(make_room_beside(&copy, &one, &to->place));
  view_repeated(&repeated, copy.packed.base, one.element, view_count(to->view));
  int status = backend->copy(copy.packed.base, value, one.element, stream);
  if (!status) status = move_at(&to->place, to->view, &repeated, stream);
  return release_room(&copy, status);
}

int fill(const View *to, const void *value_on_host, void *stream) {
  long long count = view_count(to), element = to->element;
  if (!count || !element) return 0;
  Side target = {to, locate(to->base)};
  TRY(check_target(&target, stream));
  View repeated;
  view_repeated(&repeated, value_on_host, element, count);
  int width = memset_width(to->base, value_on_host, element);
  if (!is_on_device(target.place.space)) return move_at(&target.place, to, &repeated, stream);
  if (!view_is_contiguous(to)) {
    TRY(fill_strided(&target, value_on_host, stream));
  } else if (width && !is_remote(&target.place)) {
    unsigned word = 0;
    memcpy(&word, value_on_host, width);
    TRY(backend->set(to->base, word, width, count * element / width, stream));
  } else {
    TRY(fill_by_doubling(to->base, value_on_host, element, count, stream));
  }
  update_mirror(&target.place, to, &repeated);
  bool must_wait = host_can_reach(target.place.space) || is_remote(&target.place);
  return must_wait && !is_captured(stream) ? wait_for_stream(stream) : 0;
}

// Keeps pinned buffers for reuse, and copies between them and the device.
#include "runtime/mpi/staging.h"
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Single-copy transports and network cards cannot read managed memory, although the host can.
bool is_staged_space(CufcSpace space) { return is_on_device(space); }

typedef struct Spare {
  Block *block;
  struct Spare *next;
} Spare;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Spare *spares; // latest first
static long long bytes_in_use, most_in_use;

static long long size_of(const Block *block) { return block->end - block->start; }

static Block *unlink_spare(Spare **link) {
  Spare *spare = *link;
  Block *block = spare->block;
  *link = spare->next;
  free(spare);
  return block;
}

// Four sizes to each doubling: messages of changing length then find a buffer, and little is wasted.
static long long size_class(long long bytes) {
  long long step = 1024;
  while (8 * step < bytes) step *= 2;
  return (bytes + step - 1) / step * step;
}

// Returns one of the oldest if the spares hold more than the limit.
static Block *take_surplus(long long limit) {
  pthread_mutex_lock(&lock);
  Spare **link = &spares;
  while (*link && (limit -= size_of((*link)->block)) >= 0) link = &(*link)->next;
  Block *surplus = *link ? unlink_spare(link) : NULL;
  pthread_mutex_unlock(&lock);
  return surplus;
}

static void trim_spares(long long limit) {
  for (Block *surplus; (surplus = take_surplus(limit));) block_release(surplus);
}

// Pinning takes about a millisecond for each megabyte, and unpinning waits for the device, so both must be rare.
Block *take_pinned(long long bytes, const Routine *routine) {
  enum { ALWAYS_KEPT = 64 << 20 };
  bytes = size_class(bytes);
  pthread_mutex_lock(&lock);
  Spare **best = NULL;
  for (Spare **link = &spares; *link && !(best && size_of((*best)->block) == bytes); link = &(*link)->next)
    if (size_of((*link)->block) >= bytes && (!best || size_of((*link)->block) < size_of((*best)->block))) best = link;
  Block *block = best && size_of((*best)->block) <= 2 * bytes ? unlink_spare(best) : NULL;
  bytes_in_use += block ? size_of(block) : bytes;
  most_in_use = larger(most_in_use, bytes_in_use);
  long long limit = larger(2 * most_in_use, ALWAYS_KEPT);
  pthread_mutex_unlock(&lock);
  if (block) return block;
  enter_or_die(routine->name);
  trim_spares(limit);
  if (!block_allocate(&block, bytes, CUFC_PINNED, OWNER_RUNTIME, "")) return block;
  trim_spares(0);
  check(block_allocate(&block, bytes, CUFC_PINNED, OWNER_RUNTIME, ""), routine->name,
        "allocating pinned memory for a device buffer");
  return block;
}

void return_pinned(Block *block) {
  Spare *spare = must_allocate(sizeof *spare);
  pthread_mutex_lock(&lock);
  *spare = (Spare){block, spares};
  spares = spare;
  bytes_in_use -= size_of(block);
  pthread_mutex_unlock(&lock);
}

static _Thread_local bool copying;
static _Thread_local void *copy_stream;

// A blocking stream of our own follows the kernels on stream 0, yet overlaps with those on the program's other streams.
static int choose_stream(void) {
  static void **streams; // by device
  TRY(enter());
  if ((copy_stream = this_thread.default_stream)) return 0;
  pthread_mutex_lock(&lock);
  if (!streams) streams = must_allocate(backend->device_count * sizeof *streams);
  int status = streams[this_thread.device] ? 0 : backend->stream_create(&streams[this_thread.device], 0, 0);
  copy_stream = streams[this_thread.device];
  pthread_mutex_unlock(&lock);
  return status;
}

// The device can reach pinned memory, so it gathers and scatters with no buffer in between.
static int copy_views(const View *to, const View *from, const Place *place) {
  bool is_near = place->space == CUFC_MANAGED || (place->space == CUFC_DEVICE && place->device == this_thread.device);
  if (!is_near) return transfer(to, from, copy_stream);
  return to->rank ? backend->move(to, from, copy_stream)
                  : backend->copy(to->base, from->base, to->element, copy_stream);
}

static void copy_piece(const Buffer *buffer, const Piece *piece, bool to_device, const Routine *routine) {
  if (buffer->released)
    die(routine->name, "the device buffer was deallocated before the request completed; if it is an array section "
                       "with gaps, the call was given a temporary copy, so use a datatype instead");
  if (!copying) check(choose_stream(), routine->name, "creating a stream");
  copying = true;
  View own = {.base = as_pointer((Word)buffer->address + piece->offset), .element = piece->run, .rank = piece->rank};
  for (int d = 0; d < piece->rank; d++) {
    own.dimension[d].extent = piece->dimension[d].extent;
    own.dimension[d].stride = piece->dimension[d].stride;
  }
  View staged = own;
  staged.base = buffer->pinned->start + piece->staged;
  if (!buffer->keeps_gaps) view_packed_like(&staged, &own, staged.base);
  Place place = locate(own.base);
  if (!lies_within(&own, &place) || (buffer->address && !is_staged_space(place.space)))
    die(routine->name, "the count and datatype reach outside the device array");
  const View *to = to_device ? &own : &staged, *from = to_device ? &staged : &own;
  void *begun = profiling ? profile_begin(copy_stream) : NULL;
  check(copy_views(to, from, &place), routine->name, "copying a device buffer");
  if (begun) profile_copy(begun, copy_stream, to->base, from->base, routine->name, piece_bytes(piece));
}

// Copies the first bytes of a piece: whole slabs along its last dimension, and then part of the next slab.
static void copy_leading(const Buffer *buffer, Piece piece, long long bytes, const Routine *routine) {
  while (bytes && piece.rank) {
    Piece slabs = piece;
    int last = --piece.rank;
    long long count = slabs.dimension[last].extent = bytes / piece_bytes(&piece);
    if (count) copy_piece(buffer, &slabs, true, routine);
    piece.offset += count * slabs.dimension[last].stride;
    piece.staged += piece_bytes(&slabs);
    bytes -= piece_bytes(&slabs);
  }
  piece.run = bytes;
  if (bytes) copy_piece(buffer, &piece, true, routine);
}

// Open MPI sets nothing but the count in the status of a file access.
static long long bytes_arrived(const Buffer *buffer, const void *status, const Routine *routine) {
  if (!buffer->counted_in) return LLONG_MAX;
  int cancelled = 0, narrow;
  long long count = 0, lower, extent;
  if (!strpbrk(routine->signature, "Fx")) mpi.Test_cancelled(status, &cancelled);
  if (cancelled) return 0;
  mpi.Type_get_extent_x(buffer->counted_in, &lower, &extent);
  if (mpi.Get_count_c)
    mpi.Get_count_c(status, buffer->counted_in, &count);
  else if (!mpi.Get_count(status, buffer->counted_in, &narrow))
    count = narrow;
  return count < 0 ? LLONG_MAX : count * extent; // MPI_UNDEFINED: too many for an int
}

void start_reading(const Message *message) {
  for (const Buffer *buffer = message->buffers; buffer < message->buffers + 2; buffer++)
    for (long long i = 0; buffer->read && i < buffer->pieces.count; i++)
      copy_piece(buffer, &buffer->pieces.items[i], false, message->routine);
}

void start_writing(const Message *message, const void *status) {
  for (const Buffer *buffer = message->buffers; buffer < message->buffers + 2; buffer++) {
    long long left = buffer->written ? bytes_arrived(buffer, status, message->routine) : 0;
    for (long long i = 0; left > 0 && i < buffer->pieces.count; i++) {
      const Piece *piece = &buffer->pieces.items[i];
      if (left >= piece_bytes(piece))
        copy_piece(buffer, piece, true, message->routine);
      else
        copy_leading(buffer, *piece, left, message->routine);
      left -= piece_bytes(piece);
    }
  }
}

void finish_copies(const Routine *routine) {
  if (copying) check(wait_for_stream(copy_stream), routine->name, "copying a device buffer");
  copying = false;
}

// Synchronizing stream 0 itself would wait for the program's other streams too.
void await_default_stream(const Routine *routine) {
  void *event;
  check(choose_stream(), routine->name, "creating a stream");
  check(backend->event_create(&event, cudaEventDisableTiming), routine->name, "creating an event");
  int status = backend->event_record(event, copy_stream);
  check(status ? status : backend->event_synchronize(event), routine->name, "waiting for the device");
  backend->event_destroy(event);
}

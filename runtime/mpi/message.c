// Works out which parts of a call's buffers MPI will read and write, and puts pinned buffers in their place.
#include "runtime/mpi/staging.h"
#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// One buffer of a call: pointers to the words that describe it, null where the routine has none.
typedef struct {
  char role;
  Word *address, *count, *counts, *places, *type, *types;
  bool wide, wide_places;
  int blocks;      // one for each process that it is exchanged with; 0 if this process does not use it
  long long total; // if not negative, it replaces the counts
} Operand;

static int read_operands(Operand operands[2], Call *call) {
  Operand *operand = operands;
  int count = 0;
  Word *word = call->word;
  for (const char *letter = call->routine->signature; *letter; letter++, word++) switch (*letter) {
    case 's':
    case 'r':
    case 'u':
      operand = &operands[count++];
      *operand = (Operand){*letter, word, .wide = call->wide, .wide_places = call->wide, .blocks = 1, .total = -1};
      break;
    case 'n': operand->count = word; break;
    case 'N': operand->counts = word; break;
    case 'A': operand->wide_places = true; // fall through
    case 'B':
    case 'D': operand->places = word; break;
    case 't': operand->type = word; break;
    case 'T': operand->types = word; break;
    case 'd': operand->blocks = (int)*word >= 0; break; // MPI_PROC_NULL is negative
    default: break;
    }
  if (is_reduction(call->routine->family)) {
    operands[0].count = operands[1].count;
    operands[0].counts = operands[1].counts;
    operands[0].type = operands[1].type;
  }
  return count;
}

static long long number_at(const Word *array, bool wide, int index) {
  return wide ? ((const long long *)as_pointer(*array))[index] : ((const int *)as_pointer(*array))[index];
}

static long long count_of(const Operand *operand, int block) {
  if (operand->total >= 0) return operand->total;
  if (operand->counts) return number_at(operand->counts, operand->wide, block);
  assert(operand->count);
  return operand->wide ? (long long)*operand->count : (int)*operand->count;
}

static bool is_in_place(const Operand *operand) { return *operand->address && is_sentinel(*operand->address); }

static void share_out_scattered_sum(Operand *from, Operand *to, int rank, int size) {
  long long total = 0, own = count_of(to, rank);
  for (int i = 0; i < size; i++) total += count_of(to, i);
  from->total = total;
  to->total = is_in_place(from) ? total : own;
}

// Says what a collective does with its buffers on this process.
static void assign_parts(Operand *from, Operand *to, Call *call) {
  Family family = call->routine->family;
  const Word *communicator = find_argument(call, 'c'), *root = find_argument(call, 'o');
  if (!communicator) return;
  int rank, size;
  mpi.Comm_rank(*communicator, &rank);
  mpi.Comm_size(*communicator, &size);
  bool is_root = root && (int)*root == rank;
  switch (family) {
  case BROADCAST: from->role = is_root ? 's' : 'r'; return;
  case GATHER: to->blocks = is_root ? size : 0; break;
  case SCATTER: from->blocks = is_root ? size : 0; break;
  case ALL_GATHER: to->blocks = size; break;
  case ALL_TO_ALL: from->blocks = to->blocks = size; break;
  case NEIGHBOR_GATHER: count_neighbors(*communicator, &to->blocks, &(int){0}); break;
  case NEIGHBOR_TO_ALL: count_neighbors(*communicator, &to->blocks, &from->blocks); break;
  case REDUCE: to->blocks = is_root; break;
  case EXCLUSIVE_SCAN: to->role = rank ? 'r' : 'u'; break;
  case REDUCE_SCATTER: share_out_scattered_sum(from, to, rank, size); break;
  default: break;
  }
  if (is_in_place(from)) to->role = 'u';
}

static bool is_device_address(Word address) {
  return !is_sentinel(address) && is_staged_space(locate(as_pointer(address)).space);
}

// With MPI_BOTTOM, which is null, the addresses are in the datatypes. But an unused buffer may be null too.
static bool has_device_pieces(const Operand *operand) {
  bool found = false;
  for (int block = 0; block < operand->blocks && !found && (operand->type || operand->types); block++) {
    if (count_of(operand, block) < 1) continue;
    const Layout *layout = layout_of(operand->types ? handle_at(as_pointer(*operand->types), block) : *operand->type);
    Word shift = operand->types ? number_at(operand->places, operand->wide_places, block) : 0;
    for (long long i = 0; layout && i < layout->pieces.count; i++)
      found |= is_device_address(shift + layout->pieces.items[i].offset);
  }
  return found;
}

static const Layout *lay_out(Handle type, const Routine *routine) {
  const Layout *layout = layout_of(type);
  if (!layout) refuse_call(routine, "a device buffer whose datatype is invalid or comes from MPI_Type_create_darray");
  if (layout->has_gaps && !layout->dense)
    refuse_call(routine, "a device buffer with a datatype that has gaps and over 2**31 elements");
  return layout;
}

// Adds `count` items that start `offset` bytes into the program's buffer, and `staged` bytes into the pinned one.
static void add_block(Buffer *buffer, const Layout *layout, long long count, long long offset, long long staged) {
  Pieces block = {0}, *all = &buffer->pieces;
  add_repeated(&block, &layout->pieces, offset, count, layout->extent);
  for (Piece *piece = block.items; piece < block.items + block.count; piece++) {
    piece->staged = buffer->keeps_gaps ? piece->offset : staged;
    staged += piece_bytes(piece);
  }
  if (!all->items) {
    *all = block;
    return;
  }
  for (const Piece *piece = block.items; piece < block.items + block.count; piece++) {
    Piece *last = &all->items[all->count - 1];
    if (!last->rank && !piece->rank && last->offset + last->run == piece->offset &&
        last->staged + last->run == piece->staged)
      last->run += piece->run;
    else
      add_piece(all, *piece);
  }
  free(block.items);
}

// The blocks keep their displacements, which count in items of the dense type.
static void add_uniform_blocks(Buffer *buffer, const Operand *operand, const Routine *routine) {
  const Layout *layout = lay_out(*operand->type, routine);
  for (int block = 0; block < operand->blocks; block++) {
    long long count = count_of(operand, block);
    long long place = operand->places ? number_at(operand->places, operand->wide_places, block) : block * count;
    add_block(buffer, layout, count, place * layout->extent, place * layout->width);
  }
  if (layout->has_gaps && !buffer->keeps_gaps) *operand->type = layout->dense;
  if (layout->basic_count == 1) buffer->counted_in = layout->basics->type;
}

static void add_mixed_blocks(Buffer *buffer, const Operand *operand, const Routine *routine) {
  buffer->types = must_allocate(operand->blocks * mpi.handle_size);
  buffer->places = must_allocate(operand->blocks * sizeof(long long));
  long long staged = 0;
  for (int block = 0; block < operand->blocks; block++) {
    Handle type = handle_at(as_pointer(*operand->types), block);
    long long count = count_of(operand, block);
    set_handle(buffer->types, block, type);
    if (count < 1) continue;
    if (operand->wide_places)
      ((long long *)buffer->places)[block] = staged;
    else if ((((int *)buffer->places)[block] = (int)staged) != staged)
      refuse_call(routine, "a device buffer of over 2 GB");
    const Layout *layout = lay_out(type, routine);
    add_block(buffer, layout, count, number_at(operand->places, operand->wide_places, block), staged);
    if (layout->has_gaps) set_handle(buffer->types, block, layout->dense);
    staged += count * layout->width;
  }
  *operand->types = (Word)buffer->types;
  *operand->places = (Word)buffer->places;
}

// Takes just enough pinned memory for the pieces, and returns the address that MPI is to count from.
static Word place_pieces(Buffer *buffer, const Routine *routine) {
  enum { ALIGNMENT = 64 };
  long long start = LLONG_MAX, end = LLONG_MIN;
  Piece *first = buffer->pieces.items, *beyond = first + buffer->pieces.count;
  for (const Piece *piece = first; piece < beyond; piece++) {
    long long low = piece->staged, high = low + (buffer->keeps_gaps ? piece->run : piece_bytes(piece));
    for (int d = 0; buffer->keeps_gaps && d < piece->rank; d++) {
      long long reach = (piece->dimension[d].extent - 1) * piece->dimension[d].stride;
      *(reach < 0 ? &low : &high) += reach;
    }
    start = smaller(start, low);
    end = larger(end, high);
  }
  start &= -(long long)ALIGNMENT;
  for (Piece *piece = first; piece < beyond; piece++) piece->staged -= start;
  buffer->pinned = take_pinned(end - start, routine);
  return (Word)buffer->pinned->start - start;
}

static void stage(Buffer *buffer, const Operand *operand, Call *call) {
  const Routine *routine = call->routine;
  // The program's own reduction operator expects the program's layout.
  *buffer = (Buffer){.address = as_pointer(*operand->address),
                     .read = operand->role != 'r',
                     .written = operand->role != 's',
                     .keeps_gaps = is_reduction(routine->family)};
  if (operand->types)
    add_mixed_blocks(buffer, operand, routine);
  else if (operand->type)
    add_uniform_blocks(buffer, operand, routine);
  else if (count_of(operand, 0) > 0)
    add_piece(&buffer->pieces, (Piece){.run = count_of(operand, 0)});
  if (buffer->pieces.count) *operand->address = place_pieces(buffer, routine);
  // Less may arrive than there is room for. Where the status cannot say how much, the rest must survive the trip.
  bool may_fall_short = operand->role == 'r' && routine->family == PLAIN && strpbrk(routine->signature, "xqp");
  if (!may_fall_short) buffer->counted_in = 0;
  buffer->read |= may_fall_short && !buffer->counted_in;
}

void free_message(Message *message) {
  for (Buffer *buffer = message->buffers; buffer < message->buffers + 2; buffer++) {
    if (buffer->pinned) return_pinned(buffer->pinned);
    free(buffer->pieces.items);
    free(buffer->types);
    free(buffer->places);
  }
  free(message);
}

static int run_blocking(Call *call, Message *message) {
  _Alignas(16) char own_status[MOST_STATUS_BYTES] = {0};
  Word *status = find_argument(call, 'x');
  if (status && is_sentinel(*status)) *status = (Word)own_status;
  int error = forward(call);
  if (!error) start_writing(message, status ? as_pointer(*status) : NULL);
  finish_copies(call->routine);
  free_message(message);
  return error;
}

static int run(Call *call, Message *message) {
  const Word *persistent = find_argument(call, 'p'), *request = persistent ? persistent : find_argument(call, 'q');
  if (!persistent) start_reading(message);
  finish_copies(call->routine);
  if (!request) return run_blocking(call, message);
  int error = forward(call);
  if (error) {
    free_message(message);
    return error;
  }
  message->request = handle_at(as_pointer(*request), 0);
  message->persistent = persistent;
  message->active = !persistent;
  keep_message(message);
  return 0;
}

// The host can reach managed memory, so that is left to any MPI.
static int forward_unstageable(Call *call) {
  for (const char *letter = call->routine->signature; *letter; letter++) {
    Word address = call->word[letter - call->routine->signature];
    if (*letter != 's' || is_sentinel(address) || host_can_reach(locate(as_pointer(address)).space)) continue;
    if (!is_cuda_aware()) refuse_call(call->routine, "a device buffer");
    await_default_stream(call->routine);
  }
  return forward(call);
}

static bool joins_two_groups(Call *call) {
  const Word *communicator = find_argument(call, 'c');
  int joins = 0;
  if (communicator) mpi.Comm_test_inter(*communicator, &joins);
  return joins;
}

// The copy of a section with gaps is released when the call returns, which only a staged request survives.
static bool is_temporary(Word address) {
  const Block *block = is_sentinel(address) ? NULL : block_find(as_pointer(address));
  return block && block->owner == OWNER_RUNTIME && !*block->site;
}

static bool outlives_a_buffer(const Call *call, const Operand *operands, int count) {
  bool found = false;
  for (int i = 0; i < count; i++) found |= is_temporary(*operands[i].address);
  return found && strpbrk(call->routine->signature, "qp");
}

// An assignment to device data returns before it has run, and the MPI knows nothing of our streams.
static int forward_device_buffers(Call *call) {
  if (find_argument(call, 'p'))
    note_direct_persistent_request();
  else
    await_default_stream(call->routine);
  return forward(call);
}

int stage_call(Call *call) {
  if (call->routine->family == REFUSED) return forward_unstageable(call);
  Operand operands[2] = {0};
  bool on_device[2] = {0}, from_bottom = false, is_constant = false;
  int count = read_operands(operands, call);
  for (int i = 0; i < count; i++) {
    on_device[i] = is_device_address(*operands[i].address);
    from_bottom |= !*operands[i].address;
    is_constant |= on_device[i] && locate(as_pointer(*operands[i].address)).space == CUFC_CONSTANT;
  }
  if (!on_device[0] && !on_device[1] && !from_bottom) return forward(call);
  // An MPI tells the kind of memory by the buffer's address, which under MPI_BOTTOM says nothing. And launches take
  // CONSTANT data from a copy on the host, which a direct receive would leave stale.
  bool needs_staging = from_bottom || is_constant || outlives_a_buffer(call, operands, count);
  if (!needs_staging && may_go_direct(call->routine)) return forward_device_buffers(call);
  study_library();
  if (joins_two_groups(call)) {
    if (is_cuda_aware() && !is_reduction(call->routine->family)) return forward_device_buffers(call);
    for (int i = 0; i < count; i++)
      if (on_device[i] && !host_can_reach(locate(as_pointer(*operands[i].address)).space))
        refuse_call(call->routine, "a device buffer on an intercommunicator");
    return forward(call);
  }
  assign_parts(&operands[0], &operands[1], call);
  Message *message = NULL;
  for (int i = 0; i < count; i++) {
    const Operand *operand = &operands[i];
    if (!operand->blocks || !(*operand->address ? on_device[i] : has_device_pieces(operand))) continue;
    if (!message) message = must_allocate(sizeof *message);
    message->routine = call->routine;
    stage(&message->buffers[i], operand, call);
  }
  return message ? run(call, message) : forward(call);
}

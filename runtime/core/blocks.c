// The table of all memory that the runtime allocated, and of the addresses that allocatables have borrowed.
#include "runtime/core/runtime.h"
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  void *address;
  long long count;
} Borrow;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *block_tree, *borrow_tree;
static Block *all_blocks;
static _Atomic unsigned long removals;

// Every free() of the program asks about its address. Counting our addresses by hash answers nearly all with no lock.
enum { FILTER_BITS = 14, BLOCK_ALIGNMENT = 256 };
static _Atomic int filter[1 << FILTER_BITS], unaligned_count;

static _Atomic int *filter_slot(const void *address) {
  return &filter[(uintptr_t)address * 0x9e3779b97f4a7c15ULL >> (64 - FILTER_BITS)];
}

static void count_address(const void *address, int change) {
  *filter_slot(address) += change;
  if ((uintptr_t)address % BLOCK_ALIGNMENT) unaligned_count += change;
}

bool may_be_ours(const void *address) {
  return ((uintptr_t)address % BLOCK_ALIGNMENT == 0 || unaligned_count) && *filter_slot(address);
}

const char *space_name(CufcSpace space) {
  static const char *const names[] = {"host", "device", "managed", "pinned", "constant"};
  return names[space];
}

// Blocks that overlap compare equal.
static int compare_blocks(const void *first, const void *second) {
  const Block *a = first, *b = second;
  return a->end <= b->start ? -1 : b->end <= a->start;
}

static void remove_block(Block *block) {
  removals++;
  tdelete(block, &block_tree, compare_blocks);
  *(block->previous ? &block->previous->next : &all_blocks) = block->next;
  if (block->next) block->next->previous = block->previous;
  count_address(block->start, -1);
  free(block->mirror);
  free(block);
}

Block *block_adopt(void *address, size_t bytes, CufcSpace space, Owner owner, const char *site) {
  if (is_on_device(space)) mpi_redirect();
  size_t site_size = strlen(site) + 1;
  Block *block = must_allocate(sizeof *block + site_size);
  block->start = address;
  block->end = block->start + bytes;
  block->space = space;
  block->owner = owner;
  block->device = this_thread.device;
  block->stale = true;
  memcpy(block->site, site, site_size);
  pthread_mutex_lock(&lock);
  // Whatever lies in the way was freed behind our back, by CUDA C perhaps.
  Block **found;
  while ((found = tsearch(block, &block_tree, compare_blocks)) && *found != block) remove_block(*found);
  block->next = all_blocks;
  if (all_blocks) all_blocks->previous = block;
  all_blocks = block;
  count_address(address, 1);
  pthread_mutex_unlock(&lock);
  if (!found) die(site, "out of host memory");
  return block;
}

static CufcSpace storage_space(CufcSpace space) { return space == CUFC_CONSTANT ? CUFC_DEVICE : space; }

int block_allocate(Block **block, size_t bytes, CufcSpace space, Owner owner, const char *site) {
  void *address;
  if (bytes > PTRDIFF_MAX / 2) return cudaErrorMemoryAllocation;
  if (!bytes) bytes = 1; // an empty array still counts as allocated
  TRY(backend->allocate(&address, bytes, storage_space(space)));
  *block = block_adopt(address, bytes, space, owner, site);
  return 0;
}

void block_forget(Block *block) {
  mpi_note_release(block);
  if (backend->note_release) backend->note_release(block);
  pthread_mutex_lock(&lock);
  remove_block(block);
  pthread_mutex_unlock(&lock);
}

int block_release(Block *block) {
  char *start = block->start;
  size_t bytes = block->end - start;
  CufcSpace space = storage_space(block->space);
  // CUDA C may have freed the program's own block and put another there, so its size cannot be trusted for reuse.
  bool reusable = block->owner != OWNER_PROGRAM && !block->is_advised, registered = block->owner == OWNER_REGISTERED;
  int device = block->device;
  block_forget(block);
  TRY(enter());
  int current = this_thread.device;
  if (device != current) TRY(select_device(device));
  int status = registered ? backend->unregister_host(start) : backend->release(start, bytes, space, reusable);
  if (device != current) TRY(select_device(current));
  return status;
}

void block_release_all(Owner owner, int device) {
  for (;;) {
    pthread_mutex_lock(&lock);
    Block *block = all_blocks;
    while (block && (block->owner != owner || block->device != device)) block = block->next;
    pthread_mutex_unlock(&lock);
    if (!block) return;
    block_release(block);
  }
}

void block_untie_stream(void *stream) {
  pthread_mutex_lock(&lock);
  for (Block *block = all_blocks; block; block = block->next)
    if (block->stream == stream) block->stream = NULL;
  pthread_mutex_unlock(&lock);
}

static Block *find_unlocked(const void *address) {
  Block key = {.start = (char *)address, .end = (char *)address + 1};
  Block **found = tfind(&key, &block_tree, compare_blocks);
  return found ? *found : NULL;
}

// Launches ask about the same addresses again and again, so each thread keeps its answers until a block is removed.
Block *block_find(const void *address) {
  enum { ANSWER_BITS = 8 };
  typedef struct {
    const void *address;
    Block *block;
    unsigned long removals;
  } Answer;
  static _Thread_local Answer *answers;
  if (!answers) answers = must_allocate(sizeof(Answer) << ANSWER_BITS);
  Answer *known = &answers[(uintptr_t)address * 0x9e3779b97f4a7c15ULL >> (64 - ANSWER_BITS)];
  if (known->address == address && known->block && known->removals == removals) return known->block;
  pthread_mutex_lock(&lock);
  Block *block = find_unlocked(address);
  *known = (Answer){address, block, removals};
  pthread_mutex_unlock(&lock);
  return block;
}

const Block *block_in_signal_handler(const void *address) { return find_unlocked(address); }

void block_describe(char *text, size_t size, const Block *block, CufcSpace space) {
  const char *name = block ? block->name : "", *site = block ? block->site : "";
  snprintf(text, size, "%s%s%s%s memory%s%s", *name ? "'" : "", name, *name ? "', " : "",
           space_name(block ? block->space : space), *site ? " allocated at " : "", site);
}

Place locate(const void *address) {
  Block *block = block_find(address);
  if (block) return (Place){block->space, block->device, block->start, block->end, block};
  Place place = {.space = CUFC_HOST, .device = this_thread.device};
  backend->locate(address, &place);
  return place;
}

static int compare_borrows(const void *first, const void *second) {
  uintptr_t a = (uintptr_t)((const Borrow *)first)->address, b = (uintptr_t)((const Borrow *)second)->address;
  return a < b ? -1 : a > b;
}

// Returns whether the address was borrowed before the change.
static bool change_borrow(void *address, int change) {
  Borrow key = {address, 0};
  pthread_mutex_lock(&lock);
  Borrow **found = tfind(&key, &borrow_tree, compare_borrows), *entry = found ? *found : NULL;
  bool was_borrowed = entry;
  if (!entry && change > 0 && (entry = malloc(sizeof *entry))) {
    *entry = key;
    tsearch(entry, &borrow_tree, compare_borrows);
    count_address(address, 1);
  }
  if (entry && !(entry->count += change)) {
    tdelete(entry, &borrow_tree, compare_borrows);
    count_address(address, -1);
    free(entry);
  }
  pthread_mutex_unlock(&lock);
  if (!entry && change > 0) die(NULL, "out of host memory");
  return was_borrowed;
}

void borrow(void *address) {
  if (address) change_borrow(address, 1);
}

bool is_borrowed(void *address) { return change_borrow(address, 0); }
bool end_borrow(void *address) { return change_borrow(address, -1); }

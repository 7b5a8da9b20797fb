// Caches: the device copies that launches make of host data unasked, and that the host may take back at any time.
#include "runtime/offload/mapping.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic int cache_count;

__attribute__((weak)) int omp_in_parallel(void);

bool is_one_of_several_threads(void) {
  static _Thread_local int is_main_thread = -1;
  if (is_main_thread < 0) is_main_thread = syscall(SYS_gettid) == getpid();
  return !is_main_thread || (omp_in_parallel && omp_in_parallel());
}

// MPI may be receiving into any array, and other ranks may store to any through a window.
static bool may_others_store(void) {
  static _Atomic int has_mpi = -1;
  if (has_mpi < 0) has_mpi = dlsym(RTLD_DEFAULT, "PMPI_Init") != NULL;
  return has_mpi || is_one_of_several_threads();
}

static char *fetched(const Mapping *cache, const char *site) {
  View host, device;
  view_of_run(&host, must_allocate(cache->end - cache->start), 1, cache->end - cache->start);
  view_of_run(&device, cache->device, 1, cache->end - cache->start);
  assign(&host, &device, 0, site);
  return host.base;
}

void cache_prepare_for_stores(Mapping *cache, const char *site) {
  if (!cache->before_stores && !cache->is_newer && may_others_store()) cache->before_stores = fetched(cache, site);
}

// A byte that no kernel has changed must be left alone, since someone else may have changed it on the host.
static void store_changes(char *host, const char *now, const char *before, size_t bytes) {
  const uint64_t ones = 0x0101010101010101, highs = ones << 7;
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    size_t count = smaller((long long)(bytes - at), sizeof(uint64_t));
    uint64_t new_word = 0, old_word = 0;
    if (count == sizeof new_word) {
      memcpy(&new_word, now + at, sizeof new_word);
      memcpy(&old_word, before + at, sizeof old_word);
      if (new_word == old_word) continue;
    }
    uint64_t difference = new_word ^ old_word;
    bool has_equal_byte = (difference - ones) & ~difference & highs;
    if (!has_equal_byte) memcpy(host + at, &new_word, sizeof new_word);
    for (size_t i = at; has_equal_byte && i < at + count; i++)
      if (now[i] != before[i]) host[i] = now[i];
  }
}

static void write_back(Mapping *cache, const char *site) {
  if (!cache->before_stores) {
    mapping_copy(cache, NULL, false, site);
    return;
  }
  char *now = fetched(cache, site);
  store_changes(cache->start, now, cache->before_stores, cache->end - cache->start);
  free(cache->before_stores);
  cache->before_stores = now;
}

static void remove_cache(Mapping *cache) {
  free(cache->before_stores);
  mapping_remove(cache);
  cache_count--;
}

void release_caches(const char *start, const char *end, HostUse how, const char *site) {
  for (Mapping *mapping = cache_count ? mapping_over(start, end) : NULL, *next; mapping; mapping = next) {
    next = mapping_after(mapping, end);
    if (!is_cache(mapping)) continue;
    bool is_all_discarded = how == DISCARD && mapping->start >= start && mapping->end <= end;
    if (mapping->is_newer && !is_all_discarded) write_back(mapping, site);
    mapping->is_newer = false;
    if (how != KEEP_COPY) remove_cache(mapping);
  }
}

void release_all_caches(const char *site) { release_caches(NULL, LAST_ADDRESS, GIVE_BACK, site); }

static void fill_part(Mapping *cache, char *start, char *end, const char *site) {
  View part;
  view_of_run(&part, start, 1, end - start);
  if (start < end) mapping_copy(cache, &part, true, site);
}

static bool has_room(const Mapping *cache, AddressRange range) {
  return device_address(cache, range.start) >= cache->block->start &&
         device_address(cache, range.end) <= cache->block->end;
}

// The pieces are the caches that the new one replaces. What they hold need not cross the bus again.
static void merge_pieces(Mapping *cache, const Mapping *pieces, int count, const char *site) {
  char *filled = cache->start;
  for (const Mapping *piece = pieces; piece < pieces + count; piece++) {
    fill_part(cache, filled, piece->start, site);
    filled = piece->end;
    cache->is_newer |= piece->is_newer;
    if (piece->block == cache->block) continue;
    check(transfer_bytes(device_address(cache, piece->start), piece->device, piece->end - piece->start,
                         this_thread.default_stream),
          site, "moving a device copy");
    check(wait_for_stream(this_thread.default_stream), site, "moving a device copy");
    block_release(piece->block);
  }
  fill_part(cache, filled, cache->end, site);
}

void cache_range(AddressRange wanted, AddressRange declared, const char *name, const char *site) {
  enum { MOST_GROWTH = 16 };
  Mapping *first = mapping_over(wanted.start, wanted.end);
  if (first && first->start <= wanted.start && first->end >= wanted.end) return;
  AddressRange range = wanted;
  int count = 0;
  for (Mapping *piece = first; piece; piece = mapping_after(piece, wanted.end), count++)
    range = hull(range, (AddressRange){piece->start, piece->end});
  Mapping *pieces = must_allocate((count + 1) * sizeof *pieces);
  const Mapping *roomy = NULL;
  count = 0;
  for (Mapping *piece; (piece = mapping_over(range.start, range.end)); remove_cache(piece)) {
    // A record of the contents before any store cannot be pieced together.
    if (piece->before_stores && piece->is_newer) write_back(piece, site);
    piece->is_newer &= !piece->before_stores;
    pieces[count] = *piece;
    if (has_room(piece, range)) roomy = &pieces[count];
    piece->block = NULL;
    count++;
  }
  // A copy that has had to grow once, as when a loop takes an array plane by plane, gets room to grow further.
  long long most = MOST_GROWTH * (range.end - range.start);
  AddressRange room = {range.start - smaller(most, larger(range.start - declared.start, 0)),
                       range.end + smaller(most, larger(declared.end - range.end, 0))};
  if (!count) room = range;
  Block *block = roomy ? roomy->block : allocate_copy(room, name, site);
  char *device = roomy ? device_address(roomy, range.start) : copy_start(block, room) + (range.start - room.start);
  Mapping *cache = mapping_create(range.start, range.end, device, name, site);
  cache->block = block;
  cache_count++;
  merge_pieces(cache, pieces, count, site);
  free(pieces);
}

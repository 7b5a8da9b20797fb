// Telling static data and constants from the stack and the heap.
#include "runtime/offload/mapping.h"
#include <link.h>

static int find_segment(struct dl_phdr_info *object, size_t size, void *address) {
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
      return segment->p_flags & PF_W ? STORAGE_STATIC : STORAGE_CONSTANT;
  }
  return STORAGE_DYNAMIC;
}

Storage storage_at(void *address) { return dl_iterate_phdr(find_segment, address); }

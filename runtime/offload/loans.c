// A DO CONCURRENT that stays on the host must still work on the device's copies of data that is present.
#include "runtime/offload/mapping.h"
#include <stdlib.h>
#include <string.h>

typedef struct Loan {
  Mapping *mapping; // which lasts, since what the loop calls is pure
  bool is_written;
  char *kept; // the host's own values, which it gets back unless the loop writes
  struct Loan *next;
} Loan;

static _Thread_local Loan *loans;
static _Thread_local int open_loops;

static void borrow_mapping(Mapping *mapping, bool writes, const char *site) {
  Loan *loan = loans;
  while (loan && loan->mapping != mapping) loan = loan->next;
  if (is_cache(mapping) || (loan && loan->is_written >= writes)) return;
  if (!loan) {
    loan = must_allocate(sizeof *loan);
    *loan = (Loan){.mapping = mapping, .next = loans};
    loans = loan;
    size_t bytes = mapping->end - mapping->start;
    if (mapping->is_newer && !writes) loan->kept = memcpy(must_allocate(bytes), mapping->start, bytes);
    if (mapping->is_newer) mapping_copy(mapping, NULL, false, site);
  }
  loan->is_written = writes;
  for (const Attachment *link = mapping->attachments; link; link = link->next) {
    char *target;
    memcpy(&target, link->component, sizeof target);
    Mapping *child = target ? mapping_over(target, target + 1) : NULL;
    if (child) borrow_mapping(child, writes, site);
  }
}

void borrow_view(const View *view, bool writes, const char *site) {
  char *start, *end;
  if (!view->base) return;
  host_range(view, &start, &end);
  if (start == end) end++; // it is assumed-size
  lock_mappings();
  for (Mapping *mapping = mapping_over(start, end); mapping; mapping = mapping_after(mapping, end))
    borrow_mapping(mapping, writes, site);
  unlock_mappings();
}

void copy_loans(bool to_device, const char *site) {
  for (const Loan *loan = loans; loan; loan = loan->next)
    if (loan->is_written) mapping_copy(loan->mapping, NULL, to_device, site);
}

void cufc_host_consults(const Descriptor *array, const char *site) {
  View view;
  view_from_descriptor(&view, array);
  borrow_view(&view, false, site);
}

void cufc_host_borrows(const Descriptor *array, const char *site) {
  View view;
  view_from_descriptor(&view, array);
  borrow_view(&view, true, site);
}

// The loop's callees may read whatever a module has declared for the device.
void cufc_consult_declared(const char *site) {
  lock_mappings();
  for (Mapping *mapping = mapping_over(NULL, LAST_ADDRESS); mapping; mapping = mapping_after(mapping, LAST_ADDRESS))
    if (mapping->is_permanent) borrow_mapping(mapping, false, site);
  unlock_mappings();
}

void cufc_open_loans(void) { open_loops++; }

void cufc_close_loans(const char *site) {
  if (--open_loops) return;
  lock_mappings();
  copy_loans(true, site);
  for (Loan *next; loans; loans = next) {
    next = loans->next;
    if (loans->kept && !loans->is_written)
      memcpy(loans->mapping->start, loans->kept, loans->mapping->end - loans->mapping->start);
    free(loans->kept);
    free(loans);
  }
  unlock_mappings();
}

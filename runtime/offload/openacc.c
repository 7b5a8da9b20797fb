// OpenACC's data directives: reference counts, regions and attached components.
#include "runtime/offload/mapping.h"
#include <stdlib.h>
#include <string.h>

// What a region does at its end. One with no view marks where the region began.
typedef struct Ending {
  View view;
  long long action, region;
  StandIn *displaced; // the device's values, while the region has the host's in their place
  struct Ending *next;
} Ending;

static _Thread_local Ending *endings;
static _Thread_local const char *open_array; // see CUFC_SECTION_FOLLOWS
_Thread_local long long default_queue;

static void remember(const View *view, long long action, long long region) {
  Ending *ending = must_allocate(sizeof *ending);
  *ending = (Ending){view ? *view : (View){0}, action, region, NULL, endings};
  endings = ending;
}

static Mapping *find_whole(const View *view, long long action, const char *name, const char *site) {
  char *start, *end;
  host_range(view, &start, &end);
  release_caches(start, end, GIVE_BACK, site);
  Mapping *mapping = mapping_over(start, start < end ? end : start + 1);
  // Programs often name the whole array after they have copied only a section.
  bool may_be_part = action & (CUFC_EXIT_DATA | CUFC_MUST_BE_PRESENT | CUFC_IF_PRESENT) && !(action & CUFC_UPDATE);
  if (!mapping || may_be_part || (mapping->start <= start && mapping->end >= end)) return mapping;
  die(site, "'%s' is only partly present on the device", name);
}

static Mapping *enter_data(Mapping *mapping, const View *view, long long action, const char *name, const char *site) {
  long long region = action & CUFC_IN_REGION ? endings->region : 0;
  bool is_new = !mapping;
  if (is_new) {
    char *start, *end;
    host_range(view, &start, &end);
    mapping = mapping_create(start, end, NULL, name, site);
    mapping->region = region;
  }
  // Another clause of the same directive may have created it.
  if (action & CUFC_COPY_IN && !mapping->is_filled && (is_new || (region && mapping->region == region))) {
    mapping_copy(mapping, view, true, site);
    mapping->is_filled = true;
  } else if (is_new && action & CUFC_ZERO) {
    View all;
    view_of_run(&all, mapping->device, 1, mapping->end - mapping->start);
    check(fill(&all, "", this_thread.default_stream), site, "clearing memory");
  }
  return mapping;
}

static void remove_if_unused(Mapping *mapping, const View *view, bool copies_out, const char *site) {
  if (!is_cache(mapping)) return;
  char *start, *end;
  host_range(view, &start, &end);
  if (copies_out) mapping_copy(mapping, start < mapping->start || end > mapping->end ? NULL : view, false, site);
  mapping_remove(mapping);
}

// An update that lasts as long as the region, for FIRSTPRIVATE. Of data that is partly present, it takes that part.
static void update_for_region(const View *view, long long action, const char *site) {
  char *start, *end;
  host_range(view, &start, &end);
  release_caches(start, end, GIVE_BACK, site);
  Mapping *mapping = start < end ? mapping_over(start, end) : NULL;
  if (!mapping) return;
  View host = *view;
  if (start < mapping->start || end > mapping->end) {
    start = start < mapping->start ? mapping->start : start;
    view_of_run(&host, start, 1, (end > mapping->end ? mapping->end : end) - start);
  }
  View device = host;
  device.base = device_address(mapping, host.base);
  remember(&host, action, endings->region);
  endings->displaced = must_allocate(sizeof(StandIn));
  check(stand_in_begin(endings->displaced, &device, CUFC_DEVICE, true, this_thread.default_stream), site,
        "making a private copy");
  mapping_copy(mapping, &host, true, site);
}

static void act(const View *view, long long action, const char *section_of, const char *name, const char *site) {
  Mapping *mapping = find_whole(view, action, name, site);
  bool is_empty = !view_bytes(view);
  if (!mapping && (is_empty || action & (CUFC_IF_PRESENT | CUFC_EXIT_DATA))) return;
  if (!mapping && action & (CUFC_MUST_BE_PRESENT | CUFC_UPDATE)) die(site, "'%s' is not present on the device", name);
  if (action & CUFC_UPDATE) {
    mapping_copy(mapping, view, action & CUFC_COPY_IN, site);
  } else if (action & CUFC_EXIT_DATA) {
    mapping->dynamic = action & CUFC_FINALIZE || !mapping->dynamic ? 0 : mapping->dynamic - 1;
    if (action & CUFC_PERMANENT) mapping->is_permanent = false;
    mapping->awaits_copy_out = action & CUFC_COPY_OUT && !mapping->dynamic;
    remove_if_unused(mapping, view, action & CUFC_COPY_OUT, site);
  } else {
    mapping = enter_data(mapping, view, action, name, site);
    mapping->is_permanent |= (action & CUFC_PERMANENT) != 0;
    if (action & CUFC_PERMANENT) mapping_end_with_allocation(mapping);
    if (section_of && section_of < mapping->start) mapping_add_section_of(mapping, section_of);
    mapping->dynamic += (action & CUFC_ENTER_DATA) != 0;
    mapping->structured += (action & CUFC_IN_REGION) != 0;
    if (action & CUFC_IN_REGION) remember(view, action, endings->region);
  }
}

static void forget_if_reallocated(const View *view, const char *site) {
  Ending *earlier = endings;
  endings = earlier->next;
  if (earlier->view.base && (earlier->view.base != view->base || view_bytes(&earlier->view) != view_bytes(view)))
    acc_data(&earlier->view, CUFC_EXIT_DATA | CUFC_FINALIZE | CUFC_PERMANENT, "", site);
  free(earlier);
}

// The copy of declared data ends with its allocation, but one that a data clause holds would be left behind.
static void prepare_to_reshape(const View *view, const char *name, const char *site) {
  const Mapping *mapping = find_whole(view, CUFC_IF_PRESENT, name, site);
  if (mapping && !mapping->is_permanent)
    die(site, "this assignment would reallocate '%s', which is present on the device", name);
}

void acc_data(const View *view, long long action, const char *name, const char *site) {
  const char *section_of = open_array;
  open_array = action == CUFC_SECTION_FOLLOWS ? view->base : NULL;
  if (action == CUFC_SECTION_FOLLOWS) return;
  if (action == CUFC_BEFORE_ASSIGNMENT) remember(view, action, 0);
  if (action == CUFC_AFTER_ASSIGNMENT) forget_if_reallocated(view, site);
  if (action == CUFC_BEFORE_ASSIGNMENT || action == CUFC_AFTER_ASSIGNMENT) return;
  if (!view->base || (action & CUFC_EXIT_DATA && !backend)) return;
  if (action & CUFC_IF_ON_STACK && view->base < (char *)__builtin_frame_address(0)) return;
  enter_or_die(site);
  lock_mappings();
  if (action == CUFC_BEFORE_RESHAPING)
    prepare_to_reshape(view, name, site);
  else if (action & CUFC_IN_REGION && action & CUFC_UPDATE)
    update_for_region(view, action, site);
  else if (needs_mapping(view))
    act(view, action, section_of, name, site);
  else if (action & CUFC_COPY_OUT && action & (CUFC_UPDATE | CUFC_EXIT_DATA))
    check(wait_for_stream(this_thread.default_stream), site, "waiting for the device");
  unlock_mappings();
}

void cufc_acc_data(const Descriptor *variable, long long action, const char *name, const char *site) {
  View view;
  view_from_descriptor(&view, variable);
  acc_data(&view, action, name, site);
}

void cufc_acc_open(void) {
  static _Atomic long long regions;
  remember(NULL, 0, ++regions);
}

void cufc_acc_close(const char *site) {
  lock_mappings();
  for (bool is_open = endings; is_open;) {
    Ending *ending = endings;
    char *start, *end;
    endings = ending->next;
    is_open = ending->view.base;
    host_range(&ending->view, &start, &end);
    if (ending->displaced)
      check(stand_in_end(ending->displaced, true, this_thread.default_stream), site, "ending a private copy");
    Mapping *mapping = is_open && !ending->displaced ? mapping_over(start, start < end ? end : start + 1) : NULL;
    if (mapping) {
      mapping->structured--;
      if (ending->action & CUFC_COPY_OUT && mapping->region == ending->region) mapping->owes_copy_out = true;
      bool copies_out = ending->action & CUFC_COPY_OUT || mapping->owes_copy_out ||
                        (mapping->awaits_copy_out && ending->action & CUFC_MUST_BE_PRESENT);
      remove_if_unused(mapping, &ending->view, copies_out, site);
    }
    free(ending->displaced);
    free(ending);
  }
  unlock_mappings();
}

// The size of an array's descriptor. A word that does not start one is just an address, as of a scalar.
static size_t component_bytes(const char *word, size_t room, const View *target) {
  enum { PER_DIMENSION = 24 };
  static const struct {
    size_t element_at, rank_at, dimensions_at;
  } layouts[] = {{16, 28, 40}, {8, 20, 24}}; // gfortran's and flang's
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts && target->rank; i++) {
    size_t bytes = layouts[i].dimensions_at + (size_t)target->rank * PER_DIMENSION;
    if (bytes <= room && word[layouts[i].rank_at] == target->rank &&
        !memcmp(word + layouts[i].element_at, &target->element, sizeof target->element))
      return bytes;
  }
  return sizeof(char *);
}

// The component starts at the word of the object that holds the target's address.
void acc_attach(char *object, long long bytes, const View *target, bool attaches, const char *site) {
  lock_mappings();
  Mapping *parent = target->base ? mapping_over(object, object + bytes) : NULL;
  char *end = parent && parent->end < object + bytes ? parent->end : object + bytes;
  for (char *word = object; parent && word + sizeof(void *) <= end; word += sizeof(void *)) {
    if (word < parent->start || memcmp(word, &target->base, sizeof(void *)) != 0) continue;
    Attachment **at = &parent->attachments;
    while (*at && (*at)->component != word) at = &(*at)->next;
    if (attaches && !*at) *at = must_allocate(sizeof **at);
    Attachment *link = *at;
    if (!link) continue;
    link->component = word;
    link->bytes = (size_t)larger((long long)link->bytes, (long long)component_bytes(word, end - word, target));
    link->count += attaches ? 1 : -1;
    if (attaches || !link->count) store_attached(parent, link, false, site);
    if (link->count) continue;
    *at = link->next;
    free(link);
  }
  unlock_mappings();
}

void cufc_acc_attach(char *object, long long bytes, const Descriptor *target, bool attaches, const char *site) {
  View view;
  view_from_descriptor(&view, target);
  acc_attach(object, bytes, &view, attaches, site);
}

void cufc_acc_locate(Packed *packed, const Descriptor *variable, bool wanted, bool if_present, const char *name,
                     const char *site) {
  View view;
  char *start, *end;
  view_from_descriptor(&view, variable);
  *packed = (Packed){.address = view.base};
  for (int d = 0; d < view.rank; d++) packed->extent[d] = view.dimension[d].extent;
  if (view_count(&view) && !view_is_contiguous(&view))
    die(site, "'%s' is not contiguous, which USE_DEVICE needs", name);
  enter_or_die(site);
  lock_mappings();
  host_range(&view, &start, &end);
  Mapping *mapping = mapping_over(start, start < end ? end : start + 1);
  if (wanted && mapping) mapping->is_newer = true;
  if (wanted && mapping) packed->address = device_address(mapping, view.base);
  if (wanted && !mapping && !if_present && start < end && needs_mapping(&view))
    die(site, "'%s' is not present on the device", name);
  unlock_mappings();
}

// `d%x` of an array goes to a procedure in place if it is present. Otherwise it goes as a copy, as gfortran would pass
// it, so that the procedure can make `d%x` and `d%y` present side by side.
void cufc_acc_push_part(Packed *packed, const Descriptor *part) {
  View view;
  char *start, *end;
  view_from_descriptor(&view, part);
  host_range(&view, &start, &end);
  lock_mappings();
  bool stays = start == end || mapping_over(start, end);
  unlock_mappings();
  for (int d = 0; d < view.rank; d++) stays &= view.dimension[d].stride % view.element == 0;
  packed->stand_in = stays ? NULL : must_allocate(sizeof(StandIn));
  if (!stays) {
    check(stand_in_begin(packed->stand_in, &view, CUFC_HOST, false, NULL), NULL, "copying an argument");
    move_on_host(&packed->stand_in->packed, &view);
  }
  *push_argument() = stays ? view : packed->stand_in->packed;
}

void cufc_acc_end_part(Packed *packed, bool copies_out) {
  if (!packed->stand_in) return;
  if (copies_out) move_on_host(&packed->stand_in->original, &packed->stand_in->packed);
  stand_in_end(packed->stand_in, false, NULL);
  free(packed->stand_in);
}

// Ends a compute region, whose implicit copies go back.
void cufc_acc_finish(bool waits, const char *site) {
  enter_or_die(site);
  lock_mappings();
  release_all_caches(site);
  unlock_mappings();
  if (waits) check(wait_for_stream(this_thread.default_stream), site, "the region");
}

// Numbers wrap round, so that the ranks on a node can simply give their own.
void cufc_acc_select(long long device, const char *site) {
  check(start_backend(), site, "starting the device");
  check(select_device(device < 0 ? 0 : device % backend->device_count), site, "selecting the device");
}

void cufc_acc_set_queue(long long queue) { default_queue = queue; }

// Turns what a launch site pushed into a kernel's parameter block, and finds the variant that those arguments need.
#include "runtime/core/runtime.h"
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct {
  Pushed *items;
  int count, capacity;
} pushed;

// What is left to do for one argument after the launch.
struct Pending {
  const CufcArgument *argument;
  StandIn stand_in;
  char *variable;    // that receives a reduction; null for a stand-in
  bool is_on_device; // that variable
  Pending *next;
};

static pthread_mutex_t bind_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Atomic int bind_depth;

static Pushed *push_item(int rank) {
  if (pushed.count == pushed.capacity) {
    pushed.capacity = 2 * pushed.capacity + 16;
    Pushed *grown = realloc(pushed.items, pushed.capacity * sizeof *grown);
    if (!grown) die(NULL, "out of host memory");
    pushed.items = grown;
  }
  Pushed *item = &pushed.items[pushed.count++];
  for (int d = 0; d < rank; d++) item->lower[d] = 1;
  item->footprint = (AddressRange){0};
  return item;
}

const View *pop_argument(void) { return &pushed.items[--pushed.count].view; }
View *push_argument(void) { return &push_item(CUFC_MAX_RANK)->view; }

void cufc_push(const Descriptor *argument) {
  view_from_descriptor(&push_item(argument ? argument->rank : 0)->view, argument);
}

// Takes the last two that were pushed.
void cufc_check_apart(const char *site) {
  const View *second = pop_argument(), *first = pop_argument();
  if (views_overlap(first, second))
    die(site, "this statement sets device data under one name and then uses it under another: use one name, or a loop");
}

void cufc_push_lower(const long long *lower) {
  Pushed *item = &pushed.items[pushed.count - 1];
  if (item->view.base) memcpy(item->lower, lower, item->view.rank * sizeof *lower);
}

// `limits` has the least and the greatest value of each subscript. They may lie beyond the bounds if no iteration gets
// to them, so only the last dimension of an array of unknown size is taken as it is.
void cufc_push_footprint(const long long *limits, bool is_open_ended) {
  Pushed *item = &pushed.items[pushed.count - 1];
  View box = item->view;
  for (int d = 0; d < box.rank; d++, limits += 2) {
    long long lower = item->lower[d];
    long long upper = is_open_ended && d == box.rank - 1 ? limits[1] : lower + box.dimension[d].extent - 1;
    long long first = larger(limits[0], lower), last = smaller(limits[1], upper);
    if (!box.base || first > last) return;
    box.base += (first - lower) * box.dimension[d].stride;
    box.dimension[d].extent = last - first + 1;
  }
  AddressRange reached;
  view_span(&box, &reached.start, &reached.end);
  item->footprint = item->footprint.start ? hull(item->footprint, reached) : reached;
}

static void call_module(CufcModuleData *module, int index, int push) {
  pthread_mutex_lock(&bind_lock);
  bind_depth++;
  module(index, push);
  bind_depth--;
  pthread_mutex_unlock(&bind_lock);
}

void cufc_bind(CufcModuleData *module, long long index) { call_module(module, (int)index, 0); }
bool is_binding_elsewhere(void) { return bind_depth; }

void wait_for_binding(void) {
  pthread_mutex_lock(&bind_lock);
  pthread_mutex_unlock(&bind_lock);
}

static int first_pushed(const CufcKernel *kernel) {
  int first = pushed.count;
  for (int i = 0; i < kernel->argument_count; i++) first -= !kernel->arguments[i].module;
  if (first < 0) die(kernel->site, "kernel '%s' was launched with too few arguments", kernel->name);
  return first;
}

void visit_arguments(const CufcKernel *kernel, ArgumentVisitor *visit, void *context) {
  int next = first_pushed(kernel), top = pushed.count;
  for (const CufcArgument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count;
       argument++) {
    if (argument->module) call_module(argument->module, argument->index, 1);
    int index = argument->module ? top : next++;
    if (index < pushed.count) visit(argument, &pushed.items[index], context);
    pushed.count = top;
  }
}

void drop_arguments(const CufcKernel *kernel) { pushed.count = first_pushed(kernel); }

static _Noreturn void refuse(const Launch *launch, const CufcArgument *argument, const char *complaint) {
  die(launch->site, "'%s', which kernel '%s' uses, %s", argument->name, launch->kernel->name, complaint);
}

static void put_value(const Launch *launch, const CufcArgument *argument, const View *view, char *slot) {
  if (argument->flags & CUFC_OPTIONAL) slot[argument->size] = (char)(view->base != NULL);
  if (!view->base) return; // the kernel may well not read it
  if (view_is_contiguous(view)) {
    // An assumed-size array looks empty. A short character value must not be read past its end.
    long long known = view_bytes(view);
    memcpy(slot, view->base, known || !view->rank ? smaller(known, argument->size) : argument->size);
    return;
  }
  if (view_bytes(view) != argument->size) refuse(launch, argument, "has the wrong number of elements");
  View packed;
  view_packed_like(&packed, view, slot);
  move_on_host(&packed, view);
}

static Pending *defer(Pending **list, const CufcArgument *argument) {
  Pending *pending = must_allocate(sizeof *pending);
  pending->argument = argument;
  pending->next = *list;
  return *list = pending;
}

// A division takes as long as all else that a launch does for an argument.
static long long in_elements(long long bytes, int element) {
  return element & (element - 1) ? bytes / element : bytes >> __builtin_ctz(element);
}

static bool has_odd_strides(const View *view, int element) {
  for (int d = 0; d < view->rank && element; d++)
    if (view->dimension[d].extent > 1 &&
        in_elements(view->dimension[d].stride, element) * element != view->dimension[d].stride)
      return true;
  return false;
}

static bool reads_host_memory(void) {
  int pageable = 0;
  return !backend->attribute(&pageable, cudaDevAttrPageableMemoryAccess, this_thread.device) && pageable;
}

// Managed data that no kernel has had yet lies on the host or nowhere, and page faults are several times slower than a
// prefetch. Later there is no telling where it lies, and to prefetch what is in place costs time. It is only a hint.
static void place_on_first_use(Block *block, const Launch *launch) {
  enum { LEAST_BYTES = 1 << 20, SHARE_OF_DEVICE = 8 };
  if (block->is_placed || captures_under_way || several_devices) return;
  block->is_placed = true;
  size_t bytes = block->end - block->start, total;
  if (bytes >= LEAST_BYTES && block->owner != OWNER_RUNTIME && !backend->total_memory(&total, this_thread.device) &&
      bytes <= total / SHARE_OF_DEVICE)
    backend->prefetch(block->start, bytes, this_thread.device, launch->stream);
}

// The whole allocation counts, since the size of an assumed-size array is not known.
static int variant_for_size(const CufcArgument *argument, const char *start, const char *end) {
  bool is_large = argument->size && (uintptr_t)end - (uintptr_t)start >= (uintptr_t)INT_MAX * argument->size;
  return is_large ? CUFC_VARIANT_WIDE : 0;
}

// Replaces the view by a stand-in where the kernel could not use it as it is, and returns what the kernel may touch.
static Span reach(Launch *launch, const CufcArgument *argument, View *view, Pending **pending) {
  bool by_address = argument->kind == CUFC_ARG_ADDRESS, open_ended = by_address && !view_count(view);
  Span span = {.flags = argument->flags};
  if (view->base && !by_address && view->rank && !view->dimension[view->rank - 1].extent) // perhaps assumed-size
    open_ended = !(argument->flags & CUFC_STAGED) && locate(view->base).space != CUFC_HOST;
  if (!view->base || (!view_bytes(view) && !open_ended)) return span;
  Place place = locate(view->base);
  bool staged = (argument->flags & CUFC_STAGED && !is_on_device(place.space)) || argument->flags & CUFC_SNAPSHOT;
  if (staged || (by_address ? !view_is_contiguous(view) : has_odd_strides(view, argument->size))) {
    if (place.space == CUFC_HOST && !staged && !reads_host_memory())
      refuse(launch, argument, "is in host memory, which the device cannot reach");
    StandIn *stand_in = &defer(pending, argument)->stand_in;
    check(stand_in_begin(stand_in, view, CUFC_DEVICE, true, launch->stream), launch->site,
          "copying a kernel's argument");
    *view = stand_in->packed;
    launch->variant |= variant_for_size(argument, view->base, view->base + view_bytes(view));
    return span;
  }
  if (place.space == CUFC_HOST) {
    // An empty section may begin just past its array.
    if (open_ended && locate(view->base - 1).space != CUFC_HOST) return span;
    // A checked kernel can tell which line and thread use it.
    if (launch->kernel->flags & CUFC_CHECKED && backend->was_released && backend->was_released(view->base)) return span;
    if (backend->inspect) backend->inspect(view, INSPECT_LIFETIME, launch->site);
    if (!reads_host_memory())
      refuse(launch, argument, "is in host memory or has been released, so the device cannot reach it");
    place.end = (char *)-1; // NOLINT(performance-no-int-to-ptr)
  }
  if (argument->flags & CUFC_WRITTEN) {
    if (launch->spans && place.space == CUFC_CONSTANT)
      refuse(launch, argument, "is CONSTANT data, which a captured kernel must not change");
    note_written(&place);
  }
  if (place.space == CUFC_MANAGED && place.block) place_on_first_use(place.block, launch);
  view_span(view, &span.start, &span.end);
  if (open_ended) span.end = place.end;
  launch->variant |= variant_for_size(argument, span.start, place.end);
  return span;
}

static bool is_wide(long long number) { return number >= INT_MAX || number <= -INT_MAX; }

static int put_dimensions(const CufcArgument *argument, const Pushed *item, char *slot) {
  int variant = 0;
  long long reach = 0;
  for (int d = 0; d < argument->rank; d++) {
    CufcDimension dimension = {item->lower[d], item->view.dimension[d].extent, 1};
    bool is_open = d && d == argument->rank - 1 && !dimension.extent; // as an assumed-size array looks
    if ((dimension.extent > 1 || is_open) && argument->size)
      dimension.stride = in_elements(item->view.dimension[d].stride, argument->size);
    if (!d && dimension.stride != 1 && argument->flags & CUFC_UNIT_STRIDE) variant |= CUFC_VARIANT_STRIDED;
    long long farthest = larger(llabs(dimension.lower), llabs(dimension.lower + dimension.extent));
    if (is_wide(farthest) || is_wide(dimension.extent) || is_wide(dimension.stride))
      variant |= CUFC_VARIANT_WIDE;
    else if (!is_wide(reach))
      reach +=
          (d < argument->rank - 1 ? larger(farthest, dimension.extent) : dimension.extent) * llabs(dimension.stride);
    ((CufcDimension *)slot)[d] = dimension;
  }
  return is_wide(reach) ? variant | CUFC_VARIANT_WIDE : variant;
}

// Most arguments are whole arrays of modest size in our own device memory, which need none of the care above. That
// care would be half of what the runtime adds to a launch. Returns false, perhaps with the slot half filled, for all
// others.
static bool put_ordinary_array(const CufcArgument *argument, const Pushed *item, char *slot, Span *span) {
  enum { MOST_ELEMENTS = 1 << 27, MOST_LOWER_BOUND = 7 }; // no offset can then reach 2**31
  const View *view = &item->view;
  bool has_shape = argument->kind == CUFC_ARG_ARRAY;
  const Block *block = view->base && (has_shape || argument->kind == CUFC_ARG_ADDRESS) ? block_find(view->base) : NULL;
  if (!block || block->space != CUFC_DEVICE || argument->flags & (CUFC_MAPPED | CUFC_SNAPSHOT) ||
      block->end - block->start >= (long long)MOST_ELEMENTS * argument->size ||
      (has_shape && (view->rank != argument->rank || view->element != argument->size)))
    return false;
  long long count = 1;
  for (int d = 0; d < view->rank; d++) {
    long long extent = view->dimension[d].extent, lower = item->lower[d];
    if (view->dimension[d].stride != count * view->element) return false;
    if (has_shape && (extent < 2 || lower < -MOST_LOWER_BOUND || lower > MOST_LOWER_BOUND)) return false;
    if (has_shape) ((CufcDimension *)(slot + sizeof(void *)))[d] = (CufcDimension){lower, extent, count};
    count *= extent;
  }
  *(char **)slot = view->base;
  *span = (Span){view->base, count ? view->base + count * view->element : block->end, argument->flags};
  return true;
}

static void put_constant(Launch *launch, const CufcArgument *argument, const char *address) {
  if (!address) return;
  check(read_constant(launch->parameters + argument->offset, address, argument->size), launch->site,
        "reading constant data");
}

static Span put_argument(Launch *launch, const CufcArgument *argument, Pushed *item, Pending **pending) {
  char *slot = launch->parameters + argument->offset;
  View *view = &item->view;
  Span span = {0};
  AddressRange mapped;
  Translated translated =
      argument->flags & CUFC_MAPPED ? translate_argument(argument, item, &mapped, launch->site) : NOT_MAPPED;
  char *variable = view->base;
  if (translated && (argument->kind == CUFC_ARG_VALUE || argument->kind == CUFC_ARG_REDUCTION)) {
    view->base = __builtin_alloca(argument->size);
    check(transfer_bytes(view->base, variable, argument->size, launch->stream), launch->site, "reading a scalar");
  }
  switch (argument->kind) {
  case CUFC_ARG_VALUE: put_value(launch, argument, view, slot); break;
  case CUFC_ARG_CONSTANT:
    span.start = span.end = view->base;
    if (!launch->spans) put_constant(launch, argument, view->base);
    break;
  case CUFC_ARG_REDUCTION:
    if (!view->base && !(argument->flags & CUFC_OPTIONAL)) refuse(launch, argument, "is not allocated");
    put_value(launch, argument, view, slot + sizeof(void *));
    if (!view->base) break;
    defer(pending, argument)->variable = variable;
    (*pending)->is_on_device = translated;
    break;
  case CUFC_ARG_ADDRESS:
  case CUFC_ARG_ARRAY:
    span.flags = argument->flags;
    if (translated == PARTLY_MAPPED && argument->flags & CUFC_SNAPSHOT)
      refuse(launch, argument, "is only partly present, but a mask needs a copy of it");
    if (translated == PARTLY_MAPPED) span = (Span){mapped.start, mapped.end, argument->flags};
    if (translated != PARTLY_MAPPED) span = reach(launch, argument, view, pending);
    memcpy(slot, &view->base, sizeof view->base);
    if (argument->kind == CUFC_ARG_ARRAY && view->base) {
      if (view->rank != argument->rank) refuse(launch, argument, "has another rank than the kernel expects");
      launch->variant |= put_dimensions(argument, item, slot + sizeof(void *));
    }
    break;
  }
  return span;
}

static bool any_alias(const Span *spans, int count) {
  for (const Span *written = spans; written < spans + count; written++)
    for (const Span *other = spans; written->flags & CUFC_WRITTEN && other < spans + count; other++)
      if (written->start < other->end && other->start < written->end && other != written &&
          (written->flags | other->flags) & CUFC_RESTRICTED)
        return true;
  return false;
}

static Span put_module_argument(Launch *launch, const CufcArgument *argument, Pending **pending) {
  int top = pushed.count;
  call_module(argument->module, argument->index, 1);
  if (pushed.count != top + 1) refuse(launch, argument, "is unknown to its module; recompile both");
  Span span = put_argument(launch, argument, &pushed.items[top], pending);
  pushed.count = top;
  return span;
}

Pending *take_arguments(Launch *launch) {
  const CufcKernel *kernel = launch->kernel;
  int first = first_pushed(kernel), next = first, span_count = 0;
  Pending *pending = NULL;
  Span spans[kernel->argument_count + 1];
  for (int i = 0; i < kernel->argument_count; i++) {
    const CufcArgument *argument = &kernel->arguments[i];
    Span *span = &spans[span_count];
    Pushed *item = argument->module ? NULL : &pushed.items[next++];
    if (!item)
      *span = put_module_argument(launch, argument, &pending);
    else if (!put_ordinary_array(argument, item, launch->parameters + argument->offset, span))
      *span = put_argument(launch, argument, item, &pending);
    if (launch->spans) launch->spans[i] = *span;
    span_count += span->start != span->end;
  }
  pushed.count = first;
  if (any_alias(spans, span_count)) launch->variant |= CUFC_VARIANT_ALIASED;
  if (launch->spans && pending)
    refuse(launch, pending->argument,
           pending->variable ? "is a host variable, so its reduction cannot be captured in a graph"
                             : "needs a temporary copy, which cannot be captured in a graph");
  return pending;
}

void refresh_arguments(Launch *launch) {
  const CufcKernel *kernel = launch->kernel;
  int span_count = 0;
  Span spans[kernel->argument_count + 1];
  for (int i = 0; i < kernel->argument_count; i++) {
    const CufcArgument *argument = &kernel->arguments[i];
    Span *span = &launch->spans[i];
    Pending *pending = NULL;
    if (argument->module && argument->kind != CUFC_ARG_VALUE) *span = put_module_argument(launch, argument, &pending);
    if (pending) refuse(launch, argument, "now needs a temporary copy, which a graph cannot make");
    if (argument->kind == CUFC_ARG_CONSTANT) put_constant(launch, argument, span->start);
    if (span->start != span->end) spans[span_count++] = *span;
  }
  if (any_alias(spans, span_count)) launch->variant |= CUFC_VARIANT_ALIASED;
}

void finish_arguments(Pending *pending, const Launch *launch, bool ran) {
  for (Pending *next; pending; pending = next) {
    next = pending->next;
    const CufcArgument *argument = pending->argument;
    if (!pending->variable) {
      bool copy_out = ran && argument->flags & CUFC_WRITTEN && !(argument->flags & CUFC_STAGED);
      check(stand_in_end(&pending->stand_in, copy_out, launch->stream), launch->site,
            "copying a kernel's argument back");
    } else if (ran) {
      const char *result;
      memcpy(&result, launch->parameters + argument->offset, sizeof result);
      if (pending->is_on_device)
        check(transfer_bytes(pending->variable, result, argument->size, launch->stream), launch->site,
              "storing a result");
      else if (memcmp(pending->variable, result, argument->size) != 0) // a dummy may stand for a constant
        memcpy(pending->variable, result, argument->size);
    }
    free(pending);
  }
}

// Views of arrays: making them, measuring them, and copying between them on the host.
#include "runtime/core/runtime.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void view_from_descriptor(View *view, const Descriptor *descriptor) {
  view->base = descriptor ? descriptor->base : NULL;
  view->element = descriptor ? (long long)descriptor->element : 0;
  view->rank = descriptor ? (unsigned char)descriptor->rank : 0;
  for (int d = 0; d < view->rank; d++) {
    // A null base comes with stale extents; empty sections and assumed-size arrays come with negative ones.
    view->dimension[d].extent = view->base ? larger(descriptor->dimension[d].extent, 0) : 0;
    view->dimension[d].stride = descriptor->dimension[d].stride;
  }
}

void view_of_run(View *view, const void *base, long long element, long long count) {
  view->base = (char *)base;
  view->element = element;
  view->rank = 1;
  view->dimension[0].extent = count;
  view->dimension[0].stride = element;
}

void view_repeated(View *view, const void *value, long long element, long long count) {
  view_of_run(view, value, element, count);
  view->dimension[0].stride = 0;
}

void view_packed_like(View *packed, const View *model, void *base) {
  *packed = *model;
  packed->base = base;
  long long stride = model->element;
  for (int d = 0; d < model->rank; d++) {
    packed->dimension[d].stride = stride;
    stride *= model->dimension[d].extent;
  }
}

void view_simplify(View *simple, const View *view) {
  view_of_run(simple, view->base, view->element, 1);
  int last = -1;
  for (int d = 0; d < view->rank; d++) {
    if (view->dimension[d].extent == 1) continue;
    if (last >= 0 && view->dimension[d].stride == simple->dimension[last].stride * simple->dimension[last].extent)
      simple->dimension[last].extent *= view->dimension[d].extent;
    else
      simple->dimension[++last] = view->dimension[d];
  }
  if (last > 0) simple->rank = last + 1;
}

bool view_is_contiguous(const View *view) {
  long long expected = view->element;
  bool gaps = false;
  for (int d = 0; d < view->rank; d++) {
    gaps |= view->dimension[d].extent > 1 && view->dimension[d].stride != expected;
    expected *= view->dimension[d].extent;
  }
  return !gaps || !expected;
}

bool views_conform(const View *a, const View *b) {
  if (a->rank != b->rank) return false;
  for (int d = 0; d < a->rank; d++)
    if (a->dimension[d].extent != b->dimension[d].extent) return false;
  return true;
}

const char *view_shape_text(char *text, size_t size, const View *view) {
  size_t used = 0;
  for (int d = 0; d < view->rank && used < size; d++)
    used += snprintf(text + used, size - used, "%s%lld%s", d ? ", " : "(", view->dimension[d].extent,
                     d == view->rank - 1 ? ")" : "");
  return view->rank ? text : "()";
}

void cursor_start(Cursor *cursor, const View *view) {
  view_simplify(&cursor->view, view);
  cursor->at = view->base;
  memset(cursor->index, 0, sizeof cursor->index);
}

void cursor_advance(Cursor *cursor, long long count) {
  for (int d = 0; d < cursor->view.rank; d++, count = 1) {
    cursor->at += count * cursor->view.dimension[d].stride;
    cursor->index[d] += count;
    if (cursor->index[d] < cursor->view.dimension[d].extent) return;
    cursor->at -= cursor->index[d] * cursor->view.dimension[d].stride;
    cursor->index[d] = 0;
  }
}

// Marks the bytes of the view that lie from `start` to `end`, and returns whether any had a mark already.
static bool mark_bytes(unsigned char *marks, const char *start, const char *end, const View *view) {
  Cursor cursor;
  cursor_start(&cursor, view);
  for (long long left = view_count(view); left > 0; left--, cursor_advance(&cursor, 1)) {
    long long last = smaller(cursor.at + view->element - start, end - start);
    for (long long i = larger(cursor.at - start, 0); i < last; i++) {
      if (marks[i / 8] >> i % 8 & 1) return true;
      marks[i / 8] |= 1 << i % 8;
    }
  }
  return false;
}

bool views_overlap(const View *a, const View *b) {
  char *start, *end, *b_start, *b_end;
  view_span(a, &start, &end);
  view_span(b, &b_start, &b_end);
  if (b_start > start) start = b_start;
  if (b_end < end) end = b_end;
  if (start >= end) return false;
  // They may still be interleaved, as two rows are.
  unsigned char *marks = calloc((end - start) / 8 + 1, 1);
  if (!marks) die(NULL, "out of host memory");
  mark_bytes(marks, start, end, a);
  bool overlap = mark_bytes(marks, start, end, b);
  free(marks);
  return overlap;
}

static inline void move_run(char *to, long long to_stride, const char *from, long long from_stride, long long count,
                            size_t element) {
  for (long long i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, element);
}

static void move_elements(Cursor *target, Cursor *source, long long count) {
  long long element = target->view.element;
  long long to_stride = target->view.dimension[0].stride, from_stride = source->view.dimension[0].stride;
  for (long long left = count, run; left > 0; left -= run) {
    run = smaller(left, smaller(cursor_run(target), cursor_run(source)));
    // Constant sizes turn each memcpy into one instruction.
    if (to_stride == element && from_stride == element)
      memcpy(target->at, source->at, run * element);
    else if (element == 4)
      move_run(target->at, to_stride, source->at, from_stride, run, 4);
    else if (element == 8)
      move_run(target->at, to_stride, source->at, from_stride, run, 8);
    else
      move_run(target->at, to_stride, source->at, from_stride, run, element);
    cursor_advance(target, run);
    cursor_advance(source, run);
  }
}

void move_on_host(const View *to, const View *from) {
  Cursor target, source;
  cursor_start(&target, to);
  cursor_start(&source, from);
  move_elements(&target, &source, view_count(to));
}

void move_part_on_host(const View *view, long long first, long long count, char *buffer, bool to_buffer) {
  View run;
  Cursor whole, part;
  view_of_run(&run, buffer, view->element, count);
  cursor_start(&part, &run);
  cursor_start(&whole, view);
  for (int d = 0; d < whole.view.rank; d++) {
    whole.index[d] = first % whole.view.dimension[d].extent;
    whole.at += whole.index[d] * whole.view.dimension[d].stride;
    first /= whole.view.dimension[d].extent;
  }
  move_elements(to_buffer ? &part : &whole, to_buffer ? &whole : &part, count);
}

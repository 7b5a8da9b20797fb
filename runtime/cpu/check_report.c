// --check: the words of a report.
#include "runtime/cpu/check_launch.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Report check_report;

// The values of the loops' indices, innermost first.
static Who iteration(uint32_t id) {
  const CufcLoop *loops = (const CufcLoop *)((const CufcLaunchHeader *)checker.launch->parameters + 1);
  int depth = checker.launch->kernel->loop_depth;
  if (depth == 1 && loops->count == 1) return (Who){"the only thread"}; // it may be running a whole loop
  Who who = {"iteration "};
  long long rest = id;
  for (int i = 0; i < depth; rest /= loops[i++].count) {
    size_t used = strlen(who.text);
    snprintf(who.text + used, sizeof who.text - used, "%c%lld%s", i ? ',' : '(',
             loops[i].first + rest % loops[i].count * loops[i].step, i + 1 == depth ? ")" : "");
  }
  return who;
}

Who who(uint32_t id) {
  const Launch *launch = checker.launch;
  if (launch->kernel->loop_depth) return iteration(id);
  CufcDim3 size = launch->block, block = cufc_first_thread(launch, id / launch->block_threads, (char *)"").block;
  int thread = (int)(id % launch->block_threads);
  Who who;
  snprintf(who.text, sizeof who.text, "thread (%d,%d,%d) of block (%d,%d,%d)", thread % size.x + 1,
           thread / size.x % size.y + 1, thread / size.x / size.y + 1, block.x + 1, block.y + 1, block.z + 1);
  return who;
}

void write_report(const char *site, const Tracked *allocation, const char *format, ...) {
  // What an undefined value has led to is of no interest, unless a race explains the value.
  if (checker.has_report && strncmp(format, "race", 4) != 0 && !strstr(format, "waits")) return;
  checker.has_report = true;
  char cause[sizeof check_report.text / 2], memory[sizeof check_report.text / 4] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  if (allocation) describe_allocation(memory, sizeof memory, allocation);
  snprintf(check_report.site, sizeof check_report.site, "%s", site);
  snprintf(check_report.text, sizeof check_report.text, "%s%s%s", cause, allocation ? "\n  the allocation is " : "",
           memory);
}

void fail_with_report(void) {
  checker.launch->error = CHECK_FAILED;
  cufc_abandon();
}

void check_subscript_failed(CufcThread *t, const char *site, const char *cause) {
  write_report(site, NULL, "out of bounds: %s, in %s", cause, who(running_strand(t)->id).text);
  fail_with_report();
}

void check_address_failed(const char *address) {
  enum { LONGEST_ACCESS = 4096 };
  // An address that is not canonical faults with no address at all.
  if (!checker.stray_label || (address && (uintptr_t)(address - checker.stray_address) > LONGEST_ACCESS)) return;
  write_report(site_of(checker.stray_label), NULL, "illegal address: %s uses '%s', which %s",
               who(checker.running->id).text, checker.stray_label,
               (uintptr_t)checker.stray_address < LONGEST_ACCESS
                   ? "is not allocated, associated or present; if it has been deallocated, this is a use after free"
                   : "lies in no memory of the program's");
}

// Runs each thread of a kernel as a fiber, round-robin on one host thread, with barriers for blocks, clusters and
// grids.
#include "runtime/core/address_space.h"
#include "runtime/cpu/runner.h"
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  RECURSION_BYTES = 1 << 20,
  COLOURS = 32, // stacks start this many different cache lines into their pages, or all would share a few cache sets
  // Threads that yield this often while none ends may be polling for a block that has not begun. On a GPU that works
  // if the grid fits the device, so the runner then takes on another team, up to a limit.
  PATIENCE = 1 << 16,
  MOST_FIBERS = 1 << 16,
};

struct Team {
  Team *next;
  Gate gate;
  int size; // in threads
  Fiber *fibers;
  Region records, stacks, shared;
  bool guarded; // `stacks` has inaccessible pages inside
};

void cufc_team_free(Team *team) {
  if (!team) return;
  cufc_region_release(&team->records);
  cufc_region_release(&team->stacks);
  cufc_region_release(&team->shared);
  free(team);
}

// Switching

static void resume(Runner *runner, Context *from) {
  Fiber *next = runner->ready.first;
  runner->ready.first = next->next;
  runner->thread = &next->thread;
  if (from != &next->context) cufc_context_switch(from, &next->context);
}

static void go_home(Fiber *fiber) {
  fiber->runner->thread = NULL;
  cufc_context_switch(&fiber->context, &fiber->runner->home);
}

void cufc_fiber_wait(Fiber *fiber, FiberState state) {
  Warp *warp = fiber->warp;
  if (state != RUNNABLE) {
    fiber->state = state;
    warp->runnable &= ~fiber->lane_bit;
  }
  if (warp->meeting && !warp->runnable) cufc_warp_settle(warp);
  if (fiber->runner->ready.first)
    resume(fiber->runner, &fiber->context);
  else
    go_home(fiber);
}

Fiber *cufc_fiber_of(CufcThread *thread) {
  if (!thread->fiber) cufc_fail(thread, NULL, "threads cannot wait for each other here");
  return thread->fiber;
}

void cufc_fiber_yield(CufcThread *t) {
  Fiber *fiber = t->fiber;
  Runner *runner = fiber->runner;
  if (fiber->warp->meeting) cufc_warp_settle(fiber->warp); // this lane may be polling for those that meet
  enqueue(&runner->ready, fiber);
  if (++runner->idle_yields < PATIENCE)
    resume(runner, &fiber->context);
  else
    go_home(fiber);
}

// Barriers

static void open_if_complete(Gate *gate) {
  if (gate->votes.present < gate->live) return;
  if (cufc_runner->launch->is_checked) check_gate_opens(gate);
  for (Fiber *fiber = gate->waiting.first, *next; fiber; fiber = next) {
    next = fiber->next;
    fiber->votes = gate->votes;
    wake(fiber);
  }
  *gate = (Gate){.live = gate->live};
}

static CufcVotes pass(Fiber *fiber, Gate *gate, FiberState state, int predicate) {
  gate->votes.present++;
  gate->votes.agreeing += predicate != 0;
  enqueue(&gate->waiting, fiber);
  bool last = gate->votes.present == gate->live;
  open_if_complete(gate);
  cufc_fiber_wait(fiber, last ? RUNNABLE : state);
  return fiber->votes;
}

CufcVotes cufc_block_vote(CufcThread *t, int predicate) {
  Fiber *fiber = cufc_fiber_of(t);
  return pass(fiber, &fiber->block->gate, AT_BLOCK, predicate);
}

void cufc_sync_cluster(CufcThread *t) {
  Fiber *fiber = cufc_fiber_of(t);
  pass(fiber, &fiber->block->cluster->cluster_gate, AT_CLUSTER, 0);
}

void cufc_sync_grid(CufcThread *t) {
  Fiber *fiber = cufc_fiber_of(t);
  if (fiber->runner->launch->teams > 1) cufc_fail(t, NULL, "only a GRID_GLOBAL kernel can synchronize its grid");
  pass(fiber, &fiber->block->team->gate, AT_GRID, 0);
}

const Gate *gate_of_grid(const Fiber *fiber) { return &fiber->block->team->gate; }

static void leave(Gate *gate) {
  gate->live--;
  open_if_complete(gate);
}

static void run_thread(void) {
  Runner *runner = cufc_runner;
  Fiber *fiber = runner->thread->fiber;
  runner->launch->kernel->run_on_cpu(&fiber->thread, runner->launch->parameters);
  Block *block = fiber->block;
  runner->idle_yields = 0;
  fiber->warp->live &= ~fiber->lane_bit;
  leave(&block->gate);
  leave(&block->cluster->cluster_gate);
  leave(&block->team->gate);
  if (block->team->gate.live)
    cufc_fiber_wait(fiber, RETURNED);
  else
    go_home(fiber);
  abort();
}

// Clusters. The first two also serve kernels that have no fibers.

static CufcDim3 cluster_shape(void) {
  CufcDim3 shape = cufc_runner->launch->kernel->cluster;
  return shape.x ? shape : (CufcDim3){1, 1, 1};
}

int cufc_cluster_size(CufcThread *t) {
  (void)t;
  CufcDim3 shape = cluster_shape();
  return shape.x * shape.y * shape.z;
}

int cufc_cluster_rank(CufcThread *t) {
  CufcDim3 shape = cluster_shape();
  return t->block.x % shape.x + shape.x * (t->block.y % shape.y + shape.y * (t->block.z % shape.z));
}

void *cufc_cluster_map(CufcThread *t, void *address, int rank) {
  size_t bytes = cufc_runner->launch->shared_bytes;
  if (rank < 0 || rank >= cufc_cluster_size(t)) cufc_fail(t, NULL, "the cluster has no block of that rank");
  Fiber *fiber = cufc_fiber_of(t);
  // The address may already be that of another block of the cluster.
  char *first = t->static_shared - (size_t)(fiber->block - fiber->block->cluster) * bytes;
  size_t offset = (size_t)address - (size_t)first;
  if (offset >= bytes * (size_t)cufc_cluster_size(t))
    cufc_fail(t, NULL, "only shared memory can be mapped to another block");
  return first + (size_t)rank * bytes + offset % bytes;
}

// Teams

// Only recursion can outgrow a stack, so only then is it worth a guard. Returns the distance between stacks, or 0.
static size_t reserve_stacks(Team *team, const Launch *launch) {
  size_t page = cufc_whole_pages(1), guard = 0, bytes = launch->stack_bytes;
  if (launch->kernel->flags & CUFC_RECURSIVE) {
    guard = cufc_whole_pages(bytes);
    // Under a limit on address space, shallower recursion is better than none.
    size_t share = (size_t)address_space_limit() / 4 / (size_t)team->size, deep = 8 * bytes + RECURSION_BYTES;
    bytes = deep < share ? deep : share > 2 * bytes ? share : 2 * bytes;
  }
  size_t stride = (guard + cufc_whole_pages(bytes)) | page; // an odd number of pages spreads over the TLB
  if (team->guarded && guard) return stride;                // left by an earlier team of this launch
  if (!cufc_region_reserve(&team->stacks, stride * (size_t)team->size)) return 0;
  team->guarded = guard;
  for (int i = 0; guard && i < team->size; i++)
    if (mprotect(team->stacks.start + stride * (size_t)i, guard, PROT_NONE) != 0) return 0;
  return stride;
}

static void start_block(Runner *runner, Block *block, Warp *warps, Fiber *fibers, CufcThread thread, size_t stride) {
  Team *team = block->team;
  for (int i = 0; i < runner->launch->block_threads; i++, next_index(&thread.thread, thread.block_size)) {
    Fiber *fiber = &fibers[i];
    Warp *warp = &warps[i / WARP_SIZE];
    if (i % WARP_SIZE == 0) *warp = (Warp){.lanes = fiber};
    fiber->runner = runner;
    fiber->block = block;
    fiber->warp = warp;
    fiber->lane_bit = 1U << i % WARP_SIZE;
    fiber->thread = thread;
    fiber->thread.fiber = fiber;
    warp->live |= fiber->lane_bit;
    char *stack = team->stacks.start + stride * (size_t)(fiber - team->fibers);
    cufc_context_prepare(&fiber->context, stack, stride - (size_t)(i % COLOURS) * 128, run_thread);
    wake(fiber);
  }
}

// Takes the next team's number only once it has the memory, so that a runner with none leaves the team to others.
static bool start_team(Runner *runner, Team *team) {
  Launch *launch = runner->launch;
  size_t count = (size_t)launch->team_blocks, threads = (size_t)launch->block_threads;
  size_t warps_in_block = (threads + WARP_SIZE - 1) / WARP_SIZE;
  if (count > __INT_MAX__ / threads) return false;
  team->size = (int)(count * threads);
  size_t stride = reserve_stacks(team, launch);
  char *shared = cufc_reserve_shared(&team->shared, launch, launch->team_blocks);
  size_t record_bytes = count * (threads * sizeof(Fiber) + warps_in_block * sizeof(Warp) + sizeof(Block));
  if (!stride || !shared || !cufc_region_reserve(&team->records, record_bytes)) return false;
  long long number = atomic_fetch_add(&launch->next_team, 1);
  if (number >= launch->teams) return false;
  team->fibers = (Fiber *)team->records.start;
  team->gate = (Gate){.live = (unsigned)team->size};
  Warp *warps = (Warp *)(team->fibers + team->size);
  Block *blocks = (Block *)(warps + count * warps_in_block);
  for (size_t i = 0; i < count; i++) {
    blocks[i] = (Block){.gate.live = (unsigned)threads,
                        .cluster_gate.live = (unsigned)threads * (unsigned)launch->cluster_blocks,
                        .cluster = &blocks[i - i % (size_t)launch->cluster_blocks],
                        .team = team};
    CufcThread first =
        cufc_first_thread(launch, number * launch->team_blocks + (long long)i, shared + i * launch->shared_bytes);
    start_block(runner, &blocks[i], warps + i * warps_in_block, team->fibers + i * threads, first, stride);
  }
  return true;
}

static void admit_team(Runner *runner) {
  Launch *launch = runner->launch;
  if (launch->next_team >= launch->teams) return;
  Team *team = runner->spare ? runner->spare : calloc(1, sizeof *team);
  runner->spare = NULL;
  if (!team || !start_team(runner, team)) {
    bool lacks_memory = launch->next_team < launch->teams;
    if (lacks_memory)
      cufc_team_free(team);
    else
      runner->spare = team;
    if (lacks_memory && (launch->runners == 1 || runner->teams))
      cufc_launch_fail(launch, NULL, KERNEL_OUT_OF_RESOURCES, NULL, "no memory for the stacks of %lld threads",
                       launch->team_blocks * launch->block_threads);
    return;
  }
  team->next = runner->teams;
  runner->teams = team;
  runner->fibers += team->size;
}

static void retire_teams(Runner *runner, bool all) {
  for (Team **link = &runner->teams, *team; (team = *link);) {
    if (team->gate.live && !all) {
      link = &team->next;
      continue;
    }
    *link = team->next;
    runner->fibers -= team->size;
    cufc_team_free(runner->spare);
    runner->spare = team;
  }
}

static void report_deadlock(Runner *runner) {
  static const char *const places[RETURNED] = {
      [AT_BLOCK] = "the block's barrier", [AT_CLUSTER] = "the cluster's barrier",
      [AT_GRID] = "the grid's barrier",   [AT_VOTE] = "syncwarp or a warp vote",
      [AT_MATCH] = "a warp match",        [AT_SHUFFLE] = "a warp shuffle"};
  const Team *team = runner->teams;
  if (runner->launch->is_checked) check_deadlock(team->fibers, team->size);
  int counts[RETURNED + 1] = {0};
  const Fiber *example = NULL;
  for (const Fiber *fiber = team->fibers; fiber < team->fibers + team->size; fiber++) {
    counts[fiber->state]++;
    if (fiber->state != RETURNED && (!example || fiber->state > example->state)) example = fiber;
  }
  char list[384] = "";
  for (int state = AT_BLOCK; state < RETURNED; state++) {
    size_t used = strlen(list);
    if (counts[state])
      snprintf(list + used, sizeof list - used, "%s%d at %s", used ? ", " : "", counts[state], places[state]);
  }
  cufc_launch_fail(runner->launch, example ? &example->thread : NULL, KERNEL_FAILURE, NULL,
                   "deadlock: threads wait for each other (%s)", list);
}

void cufc_fibers_run(Runner *runner) {
  Launch *launch = runner->launch;
  int most_fibers = launch->kernel->flags & CUFC_RECURSIVE ? MOST_FIBERS / 4 / launch->runners : MOST_FIBERS;
  while (!launch->error) {
    bool impatient = runner->idle_yields >= PATIENCE;
    runner->idle_yields = 0;
    if (impatient) sched_yield();
    if (!runner->teams || (impatient && runner->fibers < most_fibers)) admit_team(runner);
    if (!runner->teams) break;
    if (runner->ready.first)
      resume(runner, &runner->home);
    else
      report_deadlock(runner);
    retire_teams(runner, false);
  }
  retire_teams(runner, true);
  runner->ready = (Queue){0};
  if (runner->spare && runner->spare->guarded) { // the guards fit only this launch
    cufc_team_free(runner->spare);
    runner->spare = NULL;
  }
}

// Graphs by stream capture. The back end records and replays the work. A kernel's parameters also hold CONSTANT data
// and the addresses of module data, which may change between launches of a graph, so they are kept up to date here.
#include "runtime/core/api.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Step {
  Launch launch;
  void *node;
  Block *workspace; // null in an executable, which uses its graph's
  struct Step *next;
} Step;

typedef enum { CAPTURE, GRAPH, EXECUTABLE, RETIRED } Stage;

// The handles are the back end's own, so that they can be passed to and from CUDA C.
typedef struct Graph {
  Stage stage;
  uintptr_t key; // the capture's id, or the handle
  void *handle;
  int device;
  Step *steps; // latest first
  struct Graph *source;
  int executables; // updating one needs the nodes of its source, which therefore outlives it
  struct Graph *next;
} Graph;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Graph *graphs;
_Atomic int captures_under_way;

static Graph *find(Stage stage, uintptr_t key) {
  pthread_mutex_lock(&lock);
  Graph *graph = graphs;
  while (graph && (graph->stage != stage || graph->key != key)) graph = graph->next;
  pthread_mutex_unlock(&lock);
  return graph;
}

static void add(Graph model) {
  Graph *graph = must_allocate(sizeof *graph);
  pthread_mutex_lock(&lock);
  *graph = model;
  graph->next = graphs;
  graphs = graph;
  if (graph->source) graph->source->executables++;
  pthread_mutex_unlock(&lock);
}

static Graph *take_unused(void) {
  pthread_mutex_lock(&lock);
  Graph **link = &graphs, *graph;
  while ((graph = *link) && (graph->stage != RETIRED || graph->executables)) link = &graph->next;
  if (graph) *link = graph->next;
  if (graph && graph->source) graph->source->executables--;
  pthread_mutex_unlock(&lock);
  return graph;
}

// Releasing memory waits for the device, which would spoil a capture, so that is left for a later call.
static void retire(Graph *retired) {
  retired->stage = RETIRED;
  for (Graph *graph; !captures_under_way && (graph = take_unused()); free(graph)) {
    if (graph->handle) backend->graph_destroy(graph->handle);
    for (Step *step = graph->steps, *next; step; step = next) {
      next = step->next;
      if (step->workspace) block_release(step->workspace);
      free(step->launch.spans);
      free(step->launch.parameters);
      free((char *)step->launch.site);
      free(step);
    }
  }
}

static void *duplicate(const void *data, size_t bytes) { return memcpy(must_allocate(bytes), data, bytes); }

static Step *make_step(const Launch *launch, void *node, Block *workspace) {
  Step *step = duplicate(&(Step){*launch, node, workspace, NULL}, sizeof *step);
  step->launch.parameters = duplicate(launch->parameters, launch->kernel->parameter_bytes);
  step->launch.spans = duplicate(launch->spans, launch->kernel->argument_count * sizeof *launch->spans);
  step->launch.site = duplicate(launch->site, strlen(launch->site) + 1);
  return step;
}

bool is_captured(void *stream) {
  CaptureState state;
  return captures_under_way && !backend->capture_state(stream, &state) && state.status;
}

// A graph may run on any stream and for ever after, so it cannot share the workspace of the stream that it came from.
static int add_workspace(Block **workspace, Launch *launch) {
  size_t bytes = WORKSPACE_PREFIX + partial_bytes(launch) * CUFC_MOST_PARTIALS;
  TRY(block_allocate(workspace, bytes, CUFC_DEVICE, OWNER_RUNTIME, ""));
  CufcLaunchHeader *header = (CufcLaunchHeader *)launch->parameters;
  header->arrivals = (unsigned *)(*workspace)->start;
  header->partials = (*workspace)->start + WORKSPACE_PREFIX;
  void *stream;
  TRY(begin_setup(&stream));
  return end_setup(stream, backend->set(header->arrivals, 0, 1, WORKSPACE_PREFIX, stream));
}

int capture_launch(Launch *launch) {
  Block *workspace = NULL;
  CaptureState state;
  if (needs_workspace(launch->kernel)) TRY(add_workspace(&workspace, launch));
  TRY(backend->launch(launch));
  TRY(backend->capture_state(launch->stream, &state));
  Graph *graph = find(CAPTURE, state.id);
  if (!graph) return 0; // CUDA C began this capture
  Step *step = make_step(launch, state.last_node, workspace);
  pthread_mutex_lock(&lock);
  step->next = graph->steps;
  graph->steps = step;
  pthread_mutex_unlock(&lock);
  return 0;
}

int api_begin_capture(void *stream, long long mode) {
  if (mode < cudaStreamCaptureModeGlobal || mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
  CaptureState state;
  TRY(backend->capture_begin(stream));
  TRY(backend->capture_state(stream, &state));
  add((Graph){.stage = CAPTURE, .key = state.id, .handle = stream, .device = this_thread.device});
  captures_under_way++;
  return 0;
}

// The driver gives no id for a capture that has been invalidated.
static Graph *find_capture_from(void *stream) {
  pthread_mutex_lock(&lock);
  Graph *graph = graphs;
  while (graph && (graph->stage != CAPTURE || graph->handle != stream)) graph = graph->next;
  pthread_mutex_unlock(&lock);
  return graph;
}

int api_end_capture(void *stream, void **handle) {
  *handle = NULL;
  Graph *graph = find_capture_from(stream);
  int status = backend->capture_end(stream, handle);
  if (!graph) return status;
  captures_under_way--;
  graph->handle = *handle;
  graph->key = (uintptr_t)*handle;
  graph->stage = GRAPH;
  if (status) retire(graph);
  return status;
}

int api_capture_status(void *stream, int *status) {
  CaptureState state;
  TRY(backend->capture_state(stream, &state));
  *status = state.status;
  return 0;
}

static bool was_destroyed(void *handle) { return !handle || find(RETIRED, (uintptr_t)handle); }

int api_instantiate(void **executable, void *handle, long long flags) {
  if (was_destroyed(handle)) return cudaErrorInvalidValue;
  TRY(backend->graph_instantiate(executable, handle, flags));
  Graph *source = find(GRAPH, (uintptr_t)handle);
  if (!source) return 0;
  Step *steps = NULL;
  for (const Step *step = source->steps; step; step = step->next) {
    Step *copy = make_step(&step->launch, step->node, NULL);
    copy->next = steps;
    steps = copy;
  }
  add((Graph){EXECUTABLE, (uintptr_t)*executable, .device = source->device, .steps = steps, .source = source});
  return 0;
}

static int update_step(void *executable, Step *step) {
  Launch *launch = &step->launch;
  char before[launch->kernel->parameter_bytes];
  memcpy(before, launch->parameters, sizeof before);
  refresh_arguments(launch);
  prepare_to_run(launch);
  return memcmp(before, launch->parameters, sizeof before) ? backend->graph_update(executable, step->node, launch) : 0;
}

static int update_and_launch(const Graph *graph, void *executable, void *stream) {
  for (Step *step = graph->steps; step; step = step->next) TRY(update_step(executable, step));
  void *begun = profiling ? profile_begin(stream) : NULL;
  int status = backend->graph_launch(executable, stream);
  profile_end(begun, stream, "graph", status ? NULL : "cudaGraphLaunch", graph->steps ? graph->steps->launch.site : "",
              0);
  TRY(status);
  for (Step *step = graph->steps; step; step = step->next) {
    step->launch.stream = stream;
    note_launch(&step->launch);
  }
  return 0;
}

int api_launch_graph(void *executable, void *stream) {
  const Graph *graph = find(EXECUTABLE, (uintptr_t)executable);
  if (!graph) return backend->graph_launch(executable, stream);
  if (is_captured(stream)) return cudaErrorStreamCaptureUnsupported;
  int current = this_thread.device;
  if (graph->device != current) TRY(select_device(graph->device));
  int status = update_and_launch(graph, executable, stream);
  if (graph->device != current) TRY(select_device(current));
  return status;
}

int api_destroy_graph(void *handle) {
  Graph *graph = find(GRAPH, (uintptr_t)handle);
  if (!graph) return was_destroyed(handle) ? cudaErrorInvalidValue : backend->graph_destroy(handle);
  retire(graph);
  return 0;
}

int api_destroy_executable(void *executable) {
  TRY(backend->executable_destroy(executable));
  Graph *graph = find(EXECUTABLE, (uintptr_t)executable);
  if (!graph) return 0;
  graph->key = 0;
  retire(graph);
  return 0;
}

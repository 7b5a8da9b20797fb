// Loads NVRTC and calls it.
#include "runtime/gpu/nvrtc.h"
#include "runtime/gpu/locate.h"
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
  int (*CreateProgram)(void **program, const char *source, const char *name, int header_count, void *headers,
                       void *header_names);
  int (*CompileProgram)(void *program, int option_count, const char **options);
  int (*GetProgramLogSize)(void *program, size_t *size);
  int (*GetProgramLog)(void *program, char *log);
  int (*GetCUBINSize)(void *program, size_t *size);
  int (*GetCUBIN)(void *program, char *cubin);
  int (*GetPTXSize)(void *program, size_t *size);
  int (*GetPTX)(void *program, char *ptx);
  int (*DestroyProgram)(void **program);
  const char *(*GetErrorString)(int status);
} nvrtc;

static int version;
static const char *location;

// NVRTC opens its library of built-ins by bare name, which fails off the default path unless that is already loaded.
static void preload_builtins(void) {
  const char *slash = strrchr(location, '/');
  char path[4096];
  snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d", slash ? (int)(slash + 1 - location) : 0, location,
           version / 1000, version % 1000 / 10);
  dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

const KnownGpu cufc_known_gpus[] = {
    {50, 0, 12999, true},         {52, 0, 12999, true},
    {53, 0, 12999, false},        {60, 0, 12999, true},
    {61, 0, 12999, false},        {62, 0, 12999, false},
    {70, 0, 12999, true},         {72, 0, 12999, false},
    {75, 0, INT_MAX, true},       {80, 0, INT_MAX, true},
    {86, 0, INT_MAX, true},       {87, 0, INT_MAX, false},
    {88, 13000, INT_MAX, false},  {89, 0, INT_MAX, true},
    {90, 0, INT_MAX, true},       {100, 12080, INT_MAX, true},
    {101, 12080, 12999, false},   {103, 12090, INT_MAX, false},
    {110, 13000, INT_MAX, false}, {120, 12080, INT_MAX, true},
    {121, 12090, INT_MAX, false}, {0},
};

static int version_of(void *library) {
  int (*ask)(int *major, int *minor), major = 0, minor = 0;
  *(void **)&ask = dlsym(library, "nvrtcVersion");
  if (ask) ask(&major, &minor);
  return 1000 * major + 10 * minor;
}

static bool is_too_old_for_target(void *library) {
  int found = version_of(library), target = found < 13000 ? cufc_target_architecture() : 0;
  for (const KnownGpu *gpu = cufc_known_gpus; gpu->architecture; gpu++)
    if (gpu->architecture == target) return found < gpu->first_version;
  return false;
}

static void *open_suitable(void) {
  static const char file[] = "libnvrtc.so.13";
  void *first = cufc_open_nvidia_library(file, "libnvrtc.so.12");
  bool wants_newer = first && is_too_old_for_target(first) && !cufc_needs_cuda_12();
  void *newer = wants_newer ? cufc_open_either(file, NULL) : NULL;
  return newer ? newer : first;
}

static void load(void) {
  void *library = open_suitable();
#define FIND(name) (*(void **)&nvrtc.name = dlsym(library, "nvrtc" #name))
  if (!(library && FIND(CreateProgram) && FIND(CompileProgram) && FIND(GetProgramLogSize) && FIND(GetProgramLog) &&
        FIND(GetCUBINSize) && FIND(GetCUBIN) && FIND(DestroyProgram) && FIND(GetErrorString)))
    return;
  FIND(GetPTXSize);
  FIND(GetPTX);
  version = version_of(library);
  location = cufc_library_path(library);
  preload_builtins();
}

int cufc_nvrtc_version(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return version;
}

bool cufc_nvrtc_available(void) { return cufc_nvrtc_version() != 0; }

const char *cufc_nvrtc_path(void) { return cufc_nvrtc_available() ? location : NULL; }

bool cufc_nvrtc_builds_for(const KnownGpu *gpu) {
  return cufc_nvrtc_version() >= gpu->first_version && cufc_nvrtc_version() <= gpu->last_version;
}

static int compile_program(void *program, const char *const *options, int architecture) {
  int given = 0, count = 0;
  while (options && options[given]) given++;
  const char *all[given + 2];
  // NVRTC 12.0 can recurse without end while it records the lines of inlined calls.
  for (int i = 0; i < given; i++)
    if (version >= 12010 || strcmp(options[i], "-lineinfo") != 0) all[count++] = options[i];
  char target[40];
  snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
  all[count++] = target;
  // NVRTC's own cache, new in 12.9, loads the CUDA driver into the process and saves no time.
  if (version >= 12090) all[count++] = "--no-cache";
  return nvrtc.CompileProgram(program, count, all);
}

static char *program_log(void *program, int status) {
  size_t size = 0;
  if (!program || nvrtc.GetProgramLogSize(program, &size) || size <= 1)
    return strdup(status ? nvrtc.GetErrorString(status) : "");
  char *log = calloc(size, 1);
  if (log) nvrtc.GetProgramLog(program, log);
  return log;
}

int cufc_nvrtc_compile(const char *source, const char *name, const char *const *options, int architecture,
                       NvrtcOutput output, char **code, size_t *size, char **log) {
  *code = NULL;
  *size = 0;
  if (!cufc_nvrtc_available()) {
    *log = strdup("NVRTC (libnvrtc.so.13 or .12) was not found; cufc --doctor says how to get it");
    return 1;
  }
  void *program = NULL;
  int status = nvrtc.CreateProgram(&program, source, name, 0, NULL, NULL);
  if (!status) status = compile_program(program, options, architecture);
  if (!status) status = (output == NVRTC_PTX ? nvrtc.GetPTXSize : nvrtc.GetCUBINSize)(program, size);
  if (!status) {
    *code = malloc(*size);
    status = *code ? (output == NVRTC_PTX ? nvrtc.GetPTX : nvrtc.GetCUBIN)(program, *code) : 1;
  }
  if (status) {
    free(*code);
    *code = NULL;
  }
  *log = program_log(program, status);
  if (program) nvrtc.DestroyProgram(&program);
  return status;
}

// Opens NVIDIA's libraries and the system's when they are first needed.
#include "runtime/gpu/locate.h"
#include "runtime/libraries/libraries.h"
#include <dlfcn.h>
#include <stdio.h>

void *nvidia_function(const Routine *routine) {
  void *function = *routine->function;
  if (function) return function;
  Library *library = routine->library;
  if (!library->loaded) library->loaded = cufc_open_nvidia_library(library->files[0], library->files[1]);
  if (!library->loaded)
    cufc_library_die(routine->name, "%s (%s) cannot be loaded; set CUDA_HOME to a CUDA toolkit, or see cufc --doctor",
                     library->name, library->files[0]);
  if (!(function = dlsym(library->loaded, routine->name)))
    cufc_library_die(routine->name, "the installed %s is too old to have this routine", library->name);
  *routine->function = function;
  return function;
}

void *system_function(const Call *call, const char *file, const char *package, const char *name) {
  void *function = call->on_host ? dlsym(RTLD_DEFAULT, name) : NULL;
  if (function) return function;
  void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  if (!library || !(function = dlsym(library, name)))
    cufc_library_die(call->routine->name,
                     "on the CPU this needs %s, which Debian and Ubuntu have in the package %s: %s", file, package,
                     dlerror());
  return function;
}

// Profilers set this variable, which is also all that NVTX itself looks for.
void *cufc_nvtx_function(const char *name) {
  static Library nvtx = {.name = "NVTX", .files = {"libnvtx3interop.so.1", "libnvToolsExt.so.1"}};
  static _Atomic bool missing;
  if (missing || !getenv("NVTX_INJECTION64_PATH")) return cufc_profile_nvtx(name);
  if (!nvtx.loaded) nvtx.loaded = cufc_open_either(nvtx.files[0], nvtx.files[1]);
  if (nvtx.loaded) return dlsym(nvtx.loaded, name);
  missing = true;
  fprintf(stderr,
          "cufc: warning: the profiler will see no NVTX ranges, since neither %s nor %s was found; set CUDA_HOME\n",
          nvtx.files[0], nvtx.files[1]);
  return NULL;
}

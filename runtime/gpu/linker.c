// A driver runs finished cubins from any CUDA of its major version, but its linker refuses those of a later minor one.
// So a newer NVRTC needs the nvJitLink that came with it. If that is not installed, the driver links PTX instead.
#include "runtime/gpu/linker.h"
#include "runtime/gpu/locate.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The same kind of input, as CUjitInputType and as nvJitLinkInputType.
typedef struct {
  int for_driver, for_library;
} InputKind;
static const InputKind CUBIN = {0, 1}, PTX = {1, 2}, FAT_BINARY = {2, 4};

static struct {
  int (*Version)(unsigned *major, unsigned *minor);
  int (*Create)(void **state, unsigned option_count, const char **options);
  int (*AddData)(void *state, int kind, const void *bytes, size_t size, const char *name);
  int (*Complete)(void *state);
  int (*GetLinkedCubinSize)(void *state, size_t *size);
  int (*GetLinkedCubin)(void *state, void *cubin);
  int (*GetErrorLogSize)(void *state, size_t *size);
  int (*GetErrorLog)(void *state, char *log);
  int (*Destroy)(void **state);
} library;
static bool library_reads_nvrtc;

static void load_library(void) {
  char file[32];
  snprintf(file, sizeof file, "libnvJitLink.so.%d", cufc_nvrtc_version() / 1000);
  void *opened = cufc_open_either(file, NULL);
  unsigned major = 0, minor = 0;
#define FIND(name) (*(void **)&library.name = dlsym(opened, "nvJitLink" #name))
  if (opened && FIND(Version) && FIND(Create) && FIND(AddData) && FIND(Complete) && FIND(GetLinkedCubinSize) &&
      FIND(GetLinkedCubin) && FIND(GetErrorLogSize) && FIND(GetErrorLog) && FIND(Destroy))
    library.Version(&major, &minor);
  library_reads_nvrtc = (int)(1000 * major + 10 * minor) >= cufc_nvrtc_version();
}

int linker_begin(Linker *linker) {
  enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6 };
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  bool nvrtc_is_newer = cufc_nvrtc_version() > cufc_driver_version();
  if (nvrtc_is_newer) pthread_once(&once, load_library);
  *linker = (Linker){.is_driver = !library_reads_nvrtc};
  linker->takes = nvrtc_is_newer && linker->is_driver ? NVRTC_PTX : NVRTC_CUBIN;
  if (linker->is_driver) {
    linker->option_values[0] = linker->log;
    linker->option_values[1] = (void *)sizeof linker->log; // NOLINT(performance-no-int-to-ptr)
    return CALL(cuLinkCreate_v2, 2, ((int[]){ERROR_LOG, ERROR_LOG_SIZE}), linker->option_values, &linker->state);
  }
  char target[32];
  snprintf(target, sizeof target, "-arch=sm_%d", current_architecture());
  return library.Create(&linker->state, 2, (const char *[]){target, "-lineinfo"}) ? cudaErrorNoKernelImageForDevice : 0;
}

static int add(Linker *linker, InputKind kind, const void *bytes, size_t size, const char *name) {
  if (!linker->is_driver) return library.AddData(linker->state, kind.for_library, bytes, size, name);
  return CALL(cuLinkAddData_v2, linker->state, kind.for_driver, bytes, size, name, 0, NULL, NULL);
}

// NVRTC marks PTX with its own version, whatever it uses, and the driver goes by the mark. An instruction that the
// driver's version really lacks is still an error. CUDA 12.0 read PTX 8.0, and 12.6 was the one release to add none.
static void mark_with_version_of_driver(char *ptx) {
  int cuda = cufc_driver_version(), major = cuda / 1000 - 4, minor = cuda % 1000 / 10;
  if (cuda >= 12060 && cuda < 13000) minor--;
  char mark[32], *line = strstr(ptx, "\n.version ");
  size_t length = snprintf(mark, sizeof mark, ".version %d.%d", major, minor);
  if (!line) return;
  size_t room = strcspn(++line, "\n");
  if (room < length) return;
  memset(line, ' ', room);
  memcpy(line, mark, length);
}

int linker_add_compiled(Linker *linker, Buffer code, const char *name) {
  if (linker->takes == NVRTC_PTX) mark_with_version_of_driver(code.bytes);
  return add(linker, linker->takes == NVRTC_PTX ? PTX : CUBIN, code.bytes, code.size, name);
}

int linker_add_fat_binary(Linker *linker, const void *bytes, size_t size) {
  return add(linker, FAT_BINARY, bytes, size, "CUDA C");
}

int linker_load(Linker *linker, void **module) {
  void *cubin;
  size_t size;
  if (linker->is_driver) {
    TRY(CALL(cuLinkComplete, linker->state, &cubin, &size));
    return CALL(cuModuleLoadData, module, cubin);
  }
  TRY(library.Complete(linker->state));
  TRY(library.GetLinkedCubinSize(linker->state, &size));
  cubin = must_allocate(size);
  int status = library.GetLinkedCubin(linker->state, cubin);
  if (!status) status = CALL(cuModuleLoadData, module, cubin);
  free(cubin);
  return status;
}

void linker_end(Linker *linker) {
  if (!linker->state) return;
  if (linker->is_driver) {
    CALL(cuLinkDestroy, linker->state);
    return;
  }
  size_t size = 0;
  library.GetErrorLogSize(linker->state, &size);
  char *log = must_allocate(size + 1);
  if (size) library.GetErrorLog(linker->state, log);
  snprintf(linker->log, sizeof linker->log, "%s", log);
  free(log);
  library.Destroy(&linker->state);
}

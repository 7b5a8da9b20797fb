// Searches CUDA toolkits, conda environments and Python's packages. Depends on nothing else in cufc.
#include "runtime/gpu/locate.h"
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int named_architecture;

static void *driver_function(const char *name) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return driver ? dlsym(driver, name) : NULL;
}

int cufc_driver_version(void) {
  int (*ask)(int *version), answer = 0;
  *(void **)&ask = driver_function("cuDriverGetVersion");
  return ask && !ask(&answer) ? answer : 0;
}

int cufc_present_architecture(void) {
  enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76 };
  int (*start)(unsigned flags), (*attribute)(int *value, int which, int device);
  *(void **)&start = driver_function("cuInit");
  *(void **)&attribute = driver_function("cuDeviceGetAttribute");
  int major, minor;
  if (!start || !attribute || start(0) || attribute(&major, COMPUTE_CAPABILITY_MAJOR, 0) ||
      attribute(&minor, COMPUTE_CAPABILITY_MINOR, 0))
    return 0;
  return 10 * major + minor;
}

void cufc_set_target_architecture(int architecture) { named_architecture = architecture; }
int cufc_target_architecture(void) { return named_architecture ? named_architecture : cufc_present_architecture(); }

bool cufc_needs_cuda_12(void) {
  enum { OLDEST_GPU_OF_CUDA_13 = 75 };
  if (cufc_driver_version() / 1000 == 12) return true;
  int architecture = cufc_target_architecture();
  return architecture && architecture < OLDEST_GPU_OF_CUDA_13;
}

typedef struct {
  const char *files[2];
  bool skips_cuda_13;
  void *opened;
} Search;

// cuRAND, cuSPARSE and NCCL have one name in both versions, so only their neighbours tell them apart.
static bool is_folder_of_cuda_13(const char *folder) {
  static const char *const marks[] = {"libcudart.so.13", "libnvrtc.so.13", "libnvJitLink.so.13"};
  bool found = strstr(folder, "/nvidia/cu13/");
  for (size_t i = 0; i < sizeof marks / sizeof *marks && !found; i++) {
    char path[PATH_MAX];
    found = snprintf(path, sizeof path, "%s%s", folder, marks[i]) < (int)sizeof path && access(path, F_OK) == 0;
  }
  return found;
}

static void try_name(Search *search, const char *folder, int flags) {
  for (int i = 0; i < 2 && search->files[i] && !search->opened; i++) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", folder, search->files[i]) < (int)sizeof path)
      search->opened = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
  }
}

// Wheels for CUDA 13 share nvidia/cu13; those for CUDA 12 have a folder each.
static void try_prefix(Search *search, const char *prefix, size_t length, const char *suffix) {
  static const char *const layouts[] = {"lib64/", "lib/", "lib*/python3*/*-packages/nvidia/*/lib/"};
  if (!length || length >= PATH_MAX) return;
  char pattern[2 * PATH_MAX + 64], *end = pattern;
  for (size_t i = 0; i < length; i++) {
    if (strchr("*?[\\", prefix[i])) *end++ = '\\';
    *end++ = prefix[i];
  }
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts && !search->opened; i++) {
    snprintf(end, 64, "%s/%s", suffix, layouts[i]);
    glob_t folders;
    if (glob(pattern, 0, NULL, &folders) != 0) continue;
    for (size_t j = 0; j < folders.gl_pathc; j++)
      if (!search->skips_cuda_13 || !is_folder_of_cuda_13(folders.gl_pathv[j]))
        try_name(search, folders.gl_pathv[j], 0);
    globfree(&folders);
  }
}

static void try_variable(Search *search, const char *variable, const char *suffix) {
  const char *prefix = secure_getenv(variable);
  if (prefix) try_prefix(search, prefix, strlen(prefix), suffix);
}

static void try_beside_commands(Search *search) {
  for (const char *entry = secure_getenv("PATH"); entry && *entry; entry += strspn(entry, ":")) {
    size_t length = strcspn(entry, ":"), bin = strlen("/bin");
    if (*entry == '/' && length > bin && !strncmp(entry + length - bin, "/bin", bin))
      try_prefix(search, entry, length - bin, "");
    entry += length;
  }
}

// A copy that is already loaded comes first, since the program may pass our handles to it.
static void *try_all_places(Search search) {
  try_name(&search, "", RTLD_NOLOAD);
  try_variable(&search, "CUDA_HOME", "");
  try_variable(&search, "VIRTUAL_ENV", "");
  try_variable(&search, "CONDA_PREFIX", "");
  try_prefix(&search, "/usr/local/cuda", strlen("/usr/local/cuda"), "");
  try_name(&search, "", 0);
  try_beside_commands(&search);
  try_variable(&search, "HOME", "/.local");
  return search.opened;
}

void *cufc_open_either(const char *file, const char *other) { return try_all_places((Search){.files = {file, other}}); }

void *cufc_open_nvidia_library(const char *file, const char *file_of_12) {
  Search of_12 = {.files = {file_of_12 ? file_of_12 : file}, .skips_cuda_13 = !file_of_12};
  void *library = cufc_needs_cuda_12() ? try_all_places(of_12) : NULL;
  return library ? library : cufc_open_either(file, file_of_12);
}

const char *cufc_library_path(void *library) {
  struct link_map *loaded;
  return dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

// Compiles CUDA C for the GPU at hand, and keeps the cubins in a cache on disk that is private to the user.
#include "runtime/gpu/driver.h"
#include <dirent.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A cache file holds the whole request and then the cubin. The hash only names the file, so a collision is a miss.
#define SUFFIX ".cufc"
enum { NAME_DIGITS = 16, CACHE_BYTES = 256 << 20 };

int current_architecture(void) {
  int major = 0, minor = 0;
  CALL(cuDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, this_thread.device);
  CALL(cuDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor, this_thread.device);
  return 10 * major + minor;
}

static uint64_t hash(const char *bytes, size_t size) {
  uint64_t value = 0xcbf29ce484222325; // FNV-1a
  for (size_t i = 0; i < size; i++) value = (value ^ (unsigned char)bytes[i]) * 0x100000001b3;
  return value;
}

static Buffer describe_request(const char *source, const char *name, const char *const *options, NvrtcOutput output) {
  Buffer request;
  FILE *text = open_memstream(&request.bytes, &request.size);
  if (!text) die(NULL, "out of host memory");
  fprintf(text, "%d %d %d %s%c", cufc_nvrtc_version(), current_architecture(), output, name, 0);
  for (; options && *options; options++) fprintf(text, "%s%c", *options, 0);
  fprintf(text, "%c%s%c", 0, source, 0);
  if (fclose(text)) die(NULL, "out of host memory");
  return request;
}

// False if there is no folder that only this user can write, since whoever writes there chooses the code that runs.
static bool find_cache_file(char path[PATH_MAX], const Buffer *request) {
  const char *own = getenv("CUFC_CACHE"), *common = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  int length = PATH_MAX;
  if (own && *own)
    length = snprintf(path, PATH_MAX, "%s/", own);
  else if (!own && common && *common)
    length = snprintf(path, PATH_MAX, "%s/cufc/", common);
  else if (!own && home && *home)
    length = snprintf(path, PATH_MAX, "%s/.cache/cufc/", home);
  if (length > PATH_MAX - 64) return false;
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  struct stat folder;
  if (stat(path, &folder) || folder.st_uid != geteuid() || folder.st_mode & (S_IWGRP | S_IWOTH)) return false;
  snprintf(path + length, PATH_MAX - length, "%016llx" SUFFIX, (unsigned long long)hash(request->bytes, request->size));
  return true;
}

// The file ends with a hash of the cubin, because the driver trusts the sizes within a damaged one.
static bool read_cached(Buffer *cubin, const char *path, const Buffer *request) {
  FILE *file = fopen(path, "rbe");
  if (!file) return false;
  struct stat status;
  uint64_t checksum;
  bool good = !fstat(fileno(file), &status) && (size_t)status.st_size > request->size + sizeof checksum;
  if (good) {
    char *stored = must_allocate(request->size);
    cubin->size = status.st_size - request->size - sizeof checksum;
    cubin->bytes = must_allocate(cubin->size);
    good = fread(stored, request->size, 1, file) && !memcmp(stored, request->bytes, request->size) &&
           fread(cubin->bytes, cubin->size, 1, file) && fread(&checksum, sizeof checksum, 1, file) &&
           checksum == hash(cubin->bytes, cubin->size);
    free(stored);
    if (!good) free(cubin->bytes);
    if (good) futimens(fileno(file), NULL); // marks it as used
  }
  fclose(file);
  return good;
}

static bool write_all(int file, const void *bytes, size_t size) { return write(file, bytes, size) == (ssize_t)size; }

typedef struct {
  char name[NAME_DIGITS + sizeof SUFFIX ".XXXXXX"];
  struct timespec used;
  long long bytes;
} Entry;

// The folder is the user's choice, and may hold other files.
static bool is_our_name(const char *name) {
  size_t length = strlen(name);
  return strspn(name, "0123456789abcdef") == NAME_DIGITS && !strncmp(name + NAME_DIGITS, SUFFIX, strlen(SUFFIX)) &&
         length < sizeof((Entry){0}).name;
}

static int compare_newest_first(const void *first, const void *second) {
  struct timespec a = ((const Entry *)first)->used, b = ((const Entry *)second)->used;
  return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec) : (int)(b.tv_nsec - a.tv_nsec);
}

// Removes the files that were used longest ago. A rank that is reading one keeps it open, and so comes to no harm.
static void trim_cache(char *path) {
  strrchr(path, '/')[1] = '\0';
  DIR *folder = opendir(path);
  if (!folder) return;
  Entry *entries = NULL;
  size_t count = 0;
  for (const struct dirent *item; (item = readdir(folder));) {
    struct stat status;
    if (!is_our_name(item->d_name) || fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW)) continue;
    Entry *grown = realloc(entries, (count + 1) * sizeof *grown);
    if (!grown) break;
    entries = grown;
    entries[count] = (Entry){.used = status.st_mtim, .bytes = status.st_size};
    memcpy(entries[count++].name, item->d_name, strlen(item->d_name));
  }
  if (count) qsort(entries, count, sizeof *entries, compare_newest_first);
  long long room = environment_number("CUFC_CACHE_BYTES", CACHE_BYTES);
  for (size_t i = 0; i < count; i++)
    if ((room -= entries[i].bytes) < 0) unlinkat(dirfd(folder), entries[i].name, 0);
  free(entries);
  closedir(folder);
}

// Many ranks may race here, so the file appears whole or not at all. A failure costs only the next run's time.
static void write_cached(const char *path, const Buffer *request, const Buffer *cubin) {
  char temporary[PATH_MAX + 8];
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return;
  uint64_t checksum = hash(cubin->bytes, cubin->size);
  bool written = write_all(file, request->bytes, request->size) && write_all(file, cubin->bytes, cubin->size) &&
                 write_all(file, &checksum, sizeof checksum);
  if (close(file) || !written || rename(temporary, path)) unlink(temporary);
}

int compile_source(Buffer *result, const char *source, const char *name, const char *const *options, NvrtcOutput output,
                   char message[MESSAGE_SIZE]) {
  fenv_t environment;
  feholdexcept(&environment);
  Buffer request = describe_request(source, name, options, output), cubin = {0};
  char path[PATH_MAX], *log = NULL;
  bool cacheable = find_cache_file(path, &request);
  int status = 0;
  if (!cacheable || !read_cached(&cubin, path, &request)) {
    if (cufc_nvrtc_compile(source, name, options, current_architecture(), output, &cubin.bytes, &cubin.size, &log)) {
      snprintf(message, MESSAGE_SIZE, "cannot compile %s for sm_%d: %s", name, current_architecture(), log ? log : "");
      status = cudaErrorNoKernelImageForDevice;
    } else if (cacheable) {
      write_cached(path, &request, &cubin);
      trim_cache(path);
    }
  }
  *result = cubin;
  free(log);
  free(request.bytes);
  fesetenv(&environment);
  return status;
}

int load_source(void **module, const char *source, const char *name, const char *const *options,
                char message[MESSAGE_SIZE]) {
  Buffer cubin;
  TRY(compile_source(&cubin, source, name, options, NVRTC_CUBIN, message));
  int status = CALL(cuModuleLoadData, module, cubin.bytes);
  free(cubin.bytes);
  return status;
}

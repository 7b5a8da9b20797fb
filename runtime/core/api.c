// The parts of cudafor that concern devices, errors and default streams.
#include "runtime/core/api.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Atomic int api_cache_preference, api_bank_preference = cudaSharedMemBankSizeFourByte;

int cufc_api_enter(void) { return enter(); }

int cufc_api_result(int status) {
  if (status && status != cudaErrorNotReady) this_thread.last_error = status;
  return status;
}

int cufc_get_last_error(void) { return fetch_last_error(true); }
int cufc_peek_at_last_error(void) { return fetch_last_error(false); }

static const char *error_words(long long code, int by_name) { return (by_name ? error_name : error_text)((int)code); }
int cufc_error_length(long long code, int by_name) { return (int)strlen(error_words(code, by_name)); }

void cufc_error_text(char *text, long long code, int by_name) {
  memcpy(text, error_words(code, by_name), cufc_error_length(code, by_name));
}

static int identify(char name[256], size_t *bytes, long long device) {
  TRY(start_backend());
  if (device < 0 || device >= backend->device_count) return cudaErrorInvalidDevice;
  TRY(backend->device_name(name, 256, (int)device));
  size_t length = strnlen(name, 256);
  memset(name + length, ' ', 256 - length);
  return backend->total_memory(bytes, (int)device);
}

int cufc_identify_device(char name[256], size_t *bytes, long long device) {
  return cufc_api_result(identify(name, bytes, device));
}

// An attribute that an older driver does not know is a feature that it lacks.
int cufc_device_attribute(int which, long long device) {
  int value = 0;
  return backend->attribute(&value, which, (int)device) ? 0 : value;
}

int api_current_device(long long *device) {
  *device = backend->current_device(this_thread.device);
  return 0;
}

// Variables keep their memory: the program may still deallocate them, and static data cannot be set up again.
int api_reset(void) {
  wait_for_device();
  block_release_all(OWNER_PROGRAM, this_thread.device);
  block_release_all(OWNER_REGISTERED, this_thread.device);
  TRY(backend->reset());
  note_finished(true, NULL);
  this_thread.default_stream = NULL;
  this_thread.last_error = 0;
  return 0;
}

int api_prefer(_Atomic int *preference, long long value, int most) {
  if (value < 0 || value > most) return cudaErrorInvalidValue;
  *preference = (int)value;
  return 0;
}

typedef struct Settings {
  void *stream;
  long long flags, priority;
  struct Settings *next;
} Settings;

static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
static Settings *all_settings; // of the streams that do not have the defaults

static Settings **settings_of(const void *stream) {
  Settings **link = &all_settings;
  while (*link && (*link)->stream != stream) link = &(*link)->next;
  return link;
}

int api_create_stream(void **stream, long long flags, long long priority) {
  int least = 0, greatest = 0;
  if (priority) TRY(backend->stream_priorities(&least, &greatest));
  TRY(backend->stream_create(stream, flags, priority));
  if (!flags && !priority) return 0;
  Settings *settings = must_allocate(sizeof *settings);
  pthread_mutex_lock(&settings_lock);
  *settings = (Settings){*stream, flags, larger(smaller(priority, least), greatest), all_settings};
  all_settings = settings;
  pthread_mutex_unlock(&settings_lock);
  return 0;
}

int api_stream_settings(void *stream, long long *flags, long long *priority) {
  pthread_mutex_lock(&settings_lock);
  const Settings *settings = *settings_of(stream);
  *flags = settings ? settings->flags : 0;
  *priority = settings ? settings->priority : 0;
  pthread_mutex_unlock(&settings_lock);
  return 0;
}

int api_destroy_stream(void *stream) {
  pthread_mutex_lock(&settings_lock);
  Settings **link = settings_of(stream), *settings = *link;
  if (settings) *link = settings->next;
  pthread_mutex_unlock(&settings_lock);
  free(settings);
  TRY(backend->stream_destroy(stream));
  if (this_thread.default_stream == stream) this_thread.default_stream = NULL;
  block_untie_stream(stream);
  return 0;
}

int api_tie_stream(const Descriptor *array, void *stream) {
  Block *block = block_find(array->base);
  if (!block) return cudaErrorInvalidValue;
  block->stream = stream;
  return 0;
}

void *cufc_default_stream(const Descriptor *array) {
  Block *block = array ? block_find(array->base) : NULL;
  return block && block->stream ? block->stream : this_thread.default_stream;
}

void *cufc_stream_default(const Descriptor *array) __attribute__((alias("cufc_default_stream")));

void *cufc_device_address(const Descriptor *variable) { return variable->base; }

long long cufc_address_of(const void *array) { return (long long)(uintptr_t)array; }

void cufc_profiler_start(void) {
  if (!enter()) backend->set_profiling(true);
}

void cufc_profiler_stop(void) {
  if (!enter()) backend->set_profiling(false);
}

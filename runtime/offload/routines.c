// The routines of the module OPENACC. Their integer arguments come in descriptors, so that any kind will do.
#include "runtime/offload/mapping.h"
#include <stdio.h>
#include <string.h>

enum { DEVICE_NONE, DEVICE_DEFAULT, DEVICE_HOST, DEVICE_NOT_HOST, DEVICE_NVIDIA };
enum { PROPERTY_MEMORY = 1, PROPERTY_FREE_MEMORY, PROPERTY_NAME = 0x10001, PROPERTY_VENDOR, PROPERTY_DRIVER };

int cufc_identify_device(char *name, size_t *bytes, long long device);

static long long integer(const Descriptor *number) {
  long long value = 0;
  memcpy(&value, number->base, smaller((long long)number->element, sizeof value));
  int unused_bits = 64 - 8 * (int)smaller((long long)number->element, sizeof value);
  return (long long)((unsigned long long)value << unused_bits) >> unused_bits;
}

// The host counts a region's iterations, but a kernel may have changed what the limits come from.
long long cufc_device_value(const Descriptor *variable) {
  Descriptor value = {.base = variable->base, .element = variable->element};
  char copy[sizeof(long long)];
  lock_mappings();
  const Mapping *mapping = mapping_over(value.base, value.base + 1);
  if (mapping && mapping->is_newer) {
    check(transfer_bytes(copy, device_address(mapping, value.base), smaller((long long)value.element, sizeof copy),
                         this_thread.default_stream),
          NULL, "reading the limit of a loop");
    value.base = copy;
  }
  unlock_mappings();
  return integer(&value);
}

static View *data(View *view, const Descriptor *variable, const Descriptor *bytes) {
  view_from_descriptor(view, variable);
  if (bytes) view_of_run(view, view->base, 1, integer(bytes));
  return view;
}

#define DATA_ROUTINE(name, action)                                                                                     \
  void cufc_acc_##name(const Descriptor *variable, const Descriptor *bytes) {                                          \
    acc_data(data(&(View){0}, variable, bytes), action, "the argument", "acc_" #name);                                 \
  }                                                                                                                    \
  void cufc_acc_##name##_async(const Descriptor *variable, const Descriptor *bytes, const Descriptor *queue) {         \
    cufc_acc_##name(variable, queue ? bytes : NULL);                                                                   \
  }
DATA_ROUTINE(copyin, CUFC_ENTER_DATA | CUFC_COPY_IN)
DATA_ROUTINE(pcopyin, CUFC_ENTER_DATA | CUFC_COPY_IN)
DATA_ROUTINE(present_or_copyin, CUFC_ENTER_DATA | CUFC_COPY_IN)
DATA_ROUTINE(create, CUFC_ENTER_DATA)
DATA_ROUTINE(pcreate, CUFC_ENTER_DATA)
DATA_ROUTINE(present_or_create, CUFC_ENTER_DATA)
DATA_ROUTINE(copyout, CUFC_EXIT_DATA | CUFC_COPY_OUT)
DATA_ROUTINE(copyout_finalize, CUFC_EXIT_DATA | CUFC_COPY_OUT | CUFC_FINALIZE)
DATA_ROUTINE(delete, CUFC_EXIT_DATA)
DATA_ROUTINE(delete_finalize, CUFC_EXIT_DATA | CUFC_FINALIZE)
DATA_ROUTINE(update_device, CUFC_UPDATE | CUFC_COPY_IN)
DATA_ROUTINE(update_self, CUFC_UPDATE | CUFC_COPY_OUT)

static char *present_at(const View *view) {
  char *start, *end, *address = NULL;
  host_range(view, &start, &end);
  lock_mappings();
  const Mapping *mapping = mapping_over(start, start < end ? end : start + 1);
  if (mapping && !is_cache(mapping) && mapping->start <= start && mapping->end >= end)
    address = device_address(mapping, view->base);
  if (view->base && !needs_mapping(view)) address = view->base;
  unlock_mappings();
  return address;
}

int cufc_acc_is_present(const Descriptor *variable, const Descriptor *bytes) {
  return present_at(data(&(View){0}, variable, bytes)) != NULL;
}

void *cufc_acc_deviceptr(const Descriptor *variable) {
  char *address = present_at(data(&(View){0}, variable, NULL));
  lock_mappings();
  Mapping *mapping = address ? mapping_over(variable->base, variable->base + 1) : NULL;
  if (mapping) mapping->is_newer = true; // the program may write through it
  unlock_mappings();
  return address;
}

// From a C_PTR, a C_DEVPTR or device data. gfortran describes a function's C_PTR result as if it were the data.
static char *device_pointer(const Descriptor *argument) {
  bool is_data = !argument->base || argument->rank || (backend && locate(argument->base).space == CUFC_DEVICE);
  return is_data ? argument->base : *(char **)argument->base;
}

void *cufc_acc_hostptr(const Descriptor *pointer) {
  char *address = device_pointer(pointer);
  lock_mappings();
  const Mapping *mapping = mapping_of_device(address);
  address = mapping ? mapping->start + (address - mapping->device) : NULL;
  unlock_mappings();
  return address;
}

void *cufc_acc_malloc(const Descriptor *bytes) {
  Block *block;
  enter_or_die("acc_malloc");
  return block_allocate(&block, integer(bytes), CUFC_DEVICE, OWNER_PROGRAM, "acc_malloc") ? NULL : block->start;
}

void cufc_acc_free(const Descriptor *pointer) {
  Block *block = block_find(device_pointer(pointer));
  if (block) block_release(block);
}

void cufc_acc_map_data(const Descriptor *variable, const Descriptor *pointer, const Descriptor *bytes) {
  char *start = variable->base, *end = start + integer(bytes);
  lock_mappings();
  release_caches(start, end, GIVE_BACK, "acc_map_data");
  if (mapping_over(start, end)) die("acc_map_data", "the data is already present on the device");
  Mapping *mapping = mapping_create(start, end, device_pointer(pointer), "", "acc_map_data");
  mapping->is_permanent = mapping->is_newer = true;
  unlock_mappings();
}

void cufc_acc_unmap_data(const Descriptor *variable) {
  lock_mappings();
  Mapping *mapping = mapping_over(variable->base, variable->base + 1);
  if (!mapping || mapping->block) die("acc_unmap_data", "the data was not mapped by acc_map_data");
  mapping_remove(mapping);
  unlock_mappings();
}

static void copy_bytes(void *to, const void *from, const Descriptor *bytes) {
  enter_or_die("acc_memcpy");
  check(transfer_bytes(to, from, integer(bytes), this_thread.default_stream), "acc_memcpy", "the copy");
}

void cufc_acc_memcpy_to_device(const Descriptor *to, const Descriptor *from, const Descriptor *bytes) {
  copy_bytes(device_pointer(to), from->base, bytes);
}
void cufc_acc_memcpy_from_device(const Descriptor *to, const Descriptor *from, const Descriptor *bytes) {
  copy_bytes(to->base, device_pointer(from), bytes);
}
void cufc_acc_memcpy_device(const Descriptor *to, const Descriptor *from, const Descriptor *bytes) {
  copy_bytes(device_pointer(to), device_pointer(from), bytes);
}

static bool is_ours(const Descriptor *type) {
  return integer(type) != DEVICE_NONE && integer(type) != DEVICE_HOST && integer(type) <= DEVICE_NVIDIA;
}

int cufc_acc_get_num_devices(const Descriptor *type) {
  return is_ours(type) && !start_backend() ? backend->device_count : integer(type) == DEVICE_HOST;
}
int cufc_acc_get_device_type(void) { return DEVICE_NVIDIA; }
int cufc_acc_get_device_num(const Descriptor *type) { return is_ours(type) ? this_thread.device : 0; }
int cufc_acc_on_device(const Descriptor *type) { return integer(type) == DEVICE_HOST; }

void cufc_acc_set_device_type(const Descriptor *type) {
  if (!is_ours(type))
    fputs("cufc: warning: OpenACC regions run on the device; to run them on the host, compile without -acc\n", stderr);
}

void cufc_acc_set_device_num(const Descriptor *number, const Descriptor *type) {
  if (is_ours(type) || integer(type) == DEVICE_NONE) cufc_acc_select(integer(number), "acc_set_device_num");
}

void cufc_acc_wait_all(void) { cufc_acc_finish(true, "acc_wait"); }
void cufc_acc_wait(const Descriptor *queue) { (void)queue, cufc_acc_wait_all(); }
void cufc_acc_in_order(void) {} // all queues are one stream, so none can run ahead of another

int cufc_acc_async_test_all(void) {
  return !backend || (!enter() && backend->stream_query(this_thread.default_stream) != cudaErrorNotReady);
}
long long cufc_acc_get_default_async(void) { return default_queue; }
void cufc_acc_set_default_async(const Descriptor *queue) { default_queue = integer(queue); }
void *cufc_acc_get_cuda_stream(void) { return this_thread.default_stream; }

// The stream becomes that of all queues, which leaves no way to give another queue a second one.
void cufc_acc_set_cuda_stream(const Descriptor *queue, const Descriptor *stream) {
  static _Thread_local struct {
    long long queue;
    void *stream;
  } bound;
  void *wanted = NULL; // the default stream may be given as a plain 0
  memcpy(&wanted, stream->base, stream->element == sizeof(int) ? sizeof(int) : sizeof wanted);
  if (wanted == this_thread.default_stream) return;
  if (bound.stream && bound.stream == this_thread.default_stream && bound.queue != integer(queue))
    die("acc_set_cuda_stream", "all queues share one stream, so queues %lld and %lld cannot have different ones",
        bound.queue, integer(queue));
  enter_or_die("acc_set_cuda_stream");
  check(wait_for_device(), "acc_set_cuda_stream", "waiting for the device");
  bound.queue = integer(queue);
  bound.stream = this_thread.default_stream = wanted;
}

long long cufc_acc_get_property(const Descriptor *number, const Descriptor *type, const Descriptor *property) {
  char name[256];
  size_t total, available;
  if (!is_ours(type) || cufc_identify_device(name, &total, integer(number))) return 0;
  if (integer(property) == PROPERTY_MEMORY) return (long long)total;
  int current = this_thread.device;
  bool known = integer(property) == PROPERTY_FREE_MEMORY && !select_device(integer(number)) && !enter() &&
               !backend->free_memory(&available);
  select_device(current);
  return known ? (long long)available : 0;
}

void cufc_acc_get_property_string(const Descriptor *number, const Descriptor *type, const Descriptor *property,
                                  const Descriptor *string) {
  char name[257] = "";
  size_t total;
  int version = 0;
  if (is_ours(type) && !cufc_identify_device(name, &total, integer(number)) && integer(property) != PROPERTY_NAME) {
    backend->driver_version(&version);
    snprintf(name, sizeof name, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    if (integer(property) != PROPERTY_DRIVER)
      snprintf(name, sizeof name, "%s",
               integer(property) != PROPERTY_VENDOR ? ""
               : backend->is_gpu                    ? "NVIDIA"
                                                    : "cufc");
  }
  memset(string->base, ' ', string->element);
  memcpy(string->base, name, smaller((long long)strlen(name), (long long)string->element));
}

#define NUMBER(address) (&(Descriptor){.base = (char *)(address), .element = sizeof(int)})

static long long own_property(int property) {
  return cufc_acc_get_property(NUMBER(&this_thread.device), NUMBER(&(int){DEVICE_NVIDIA}), NUMBER(&property));
}
long long cufc_acc_get_memory(void) { return own_property(PROPERTY_MEMORY); }
long long cufc_acc_get_free_memory(void) { return own_property(PROPERTY_FREE_MEMORY); }

// For programs that declare these as externals. Otherwise they would find libgomp's, which know nothing of our devices.
int acc_get_num_devices_(const int *type) { return cufc_acc_get_num_devices(NUMBER(type)); }
int acc_get_device_num_(const int *type) { return cufc_acc_get_device_num(NUMBER(type)); }
void acc_set_device_num_(const int *number, const int *type) { cufc_acc_set_device_num(NUMBER(number), NUMBER(type)); }
int acc_get_device_type_(void) { return cufc_acc_get_device_type(); }
long long acc_get_default_async_(void) { return cufc_acc_get_default_async(); }

// The BLAS routines that take no handle. They run on a handle of the thread's, or on the host if their arrays are
// there.
#include "runtime/libraries/libraries.h"
#include <ctype.h>
#include <string.h>

extern const Routine cufc_routine_cublasCreate_v2, cufc_routine_cublasDestroy_v2;

typedef struct DeviceHandle {
  int device;
  void *handle;
  struct DeviceHandle *next;
} DeviceHandle;

static DeviceHandle *current_slot(void) {
  static _Thread_local DeviceHandle *known;
  Visit visit = cufc_library_enter("cublasInit");
  cufc_library_leave(visit);
  for (DeviceHandle *slot = known; slot; slot = slot->next)
    if (slot->device == visit.device) return slot;
  DeviceHandle *slot = new_object(sizeof *slot);
  *slot = (DeviceHandle){visit.device, NULL, known};
  return known = slot;
}

void *cufc_cublas_handle(void) {
  DeviceHandle *slot = current_slot();
  int status = slot->handle ? 0 : cufc_library_call(&cufc_routine_cublasCreate_v2, &(Value){.pointer = &slot->handle});
  if (status) cufc_library_die("cublasInit", "cuBLAS failed to start, with status %d", status);
  return slot->handle;
}

int legacy_shutdown(void) {
  DeviceHandle *slot = current_slot();
  Value handle = {.pointer = slot->handle};
  slot->handle = NULL;
  return handle.pointer ? cufc_library_call(&cufc_routine_cublasDestroy_v2, &handle) : 0;
}

static _Noreturn void fail(const Routine *routine, const char *complaint, const char *subject) {
  const char *name = routine->name + strlen("cublas");
  char plain[32] = {(char)tolower(*name)};
  memcpy(plain + 1, name + 1, strcspn(name + 1, "_"));
  cufc_library_die(plain, "%s%s", complaint, subject);
}

// These routines have no status to return, so a failure ends the run, as it does in BLAS.
static void run(const Routine *routine, Value *values, bool on_host) {
  enum { INVALID_VALUE = 7 };
  for (int i = 0; i < routine->count; i++) {
    const char *letters = option_letters(routine->parameters[i].passing);
    if (!letters) continue;
    const char *found = values[i].integer ? strchr(letters, toupper((unsigned char)values[i].integer)) : NULL;
    if (!found) fail(routine, "BLAS does not know the letter given for ", routine->parameters[i].name);
    values[i].integer = found - letters;
  }
  if (!on_host) values[0].pointer = cufc_cublas_handle();
  int status = on_host ? routine->run(&(Call){routine, values, NULL, true}) : call_with_pointer_mode(routine, values);
  if (status == INVALID_VALUE) fail(routine, "a size, an increment, a leading dimension or an option is not valid", "");
  if (status) cufc_library_die(routine->name, "it failed with status %d", status);
}

void cufc_library_legacy(const Routine *routine, Value *values) { run(routine, values, false); }

static bool has_scalar_in(CufcSpace space, const Routine *routine, const Value *values) {
  for (int i = 0; i < routine->count; i++)
    if (routine->parameters[i].passing == PASS_SCALAR && cufc_library_space(values[i].pointer) == space) return true;
  return false;
}

// Managed arrays go where the others are, and to the device if there are no others.
void legacy_from_fortran(const Routine *routine, void **given, void *result) {
  Arguments arguments;
  arguments_begin(&arguments, routine, given, true);
  if (result) arguments.values[routine->count - 1].pointer = result;
  if (arguments.on_device && arguments.on_host && !arguments.has_zero_size)
    fail(routine, "some arrays are in device memory, but host memory holds ", arguments.on_host);
  const Value *values = arguments.values;
  bool device_scalar = !arguments.on_device &&
                       (has_scalar_in(CUFC_DEVICE, routine, values) || has_scalar_in(CUFC_CONSTANT, routine, values));
  if (device_scalar && arguments.on_host && !arguments.has_zero_size)
    fail(routine, "a scalar is in device memory, but host memory holds ", arguments.on_host);
  bool on_device = arguments.on_device || device_scalar || (arguments.has_managed && !arguments.on_host);
  if (!on_device && (arguments.has_managed || has_scalar_in(CUFC_MANAGED, routine, values)))
    await_managed_data(routine);
  run(routine, arguments.values, !on_device);
  // The caller may have taken this for the host's BLAS, and read the result at once.
  if (on_device && arguments.has_managed) await_managed_data(routine);
  arguments_end(&arguments);
}

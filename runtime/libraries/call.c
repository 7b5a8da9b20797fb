// Turns Fortran's arguments into C's by a routine's row, and runs the routine.
#include "runtime/core/api.h"
#include "runtime/libraries/libraries.h"
#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

static bool takes_data(const Routine *routine) {
  for (int i = 0; i < routine->count; i++)
    if (routine->parameters[i].passing == PASS_ARRAY || routine->parameters[i].passing == PASS_SCALAR) return true;
  return false;
}

int cufc_library_call(const Routine *routine, const Value *values) {
  Visit visit = cufc_library_enter(routine->name);
  // It would run now, and not when the graph is launched.
  if (visit.capturing && !visit.on_gpu && takes_data(routine))
    cufc_library_die(routine->name, "the CPU back end cannot call it during a stream capture");
  Call call = {routine, values, visit.on_gpu && routine->function ? nvidia_function(routine) : NULL, false};
  bool lacks_handle = routine->count && routine->parameters->passing == PASS_HANDLE && !values->pointer;
  int status = lacks_handle && !visit.on_gpu ? routine->library->not_initialized : routine->run(&call);
  cufc_library_leave(visit);
  return status;
}

static bool is_capturing(const Routine *routine) {
  Visit visit = cufc_library_enter(routine->name);
  cufc_library_leave(visit);
  return visit.capturing;
}

// A wait would end a capture in failure.
void await_managed_data(const Routine *routine) {
  if (!is_capturing(routine)) cufc_wait(routine->name);
}

static int compare_names(const void *first, const void *second) { return strcmp(first, second); }

int unsupported(const Call *call, const char *why) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *reported;
  const char *name = call->routine->name;
  pthread_mutex_lock(&lock);
  if (!tfind(name, &reported, compare_names)) fprintf(stderr, "cufc: %s is not supported: %s\n", name, why);
  tsearch(name, &reported, compare_names);
  pthread_mutex_unlock(&lock);
  return call->routine->library->not_supported;
}

// The type in a descriptor, by gfortran's numbers. That of an unknown compiler counts as unknown.
enum { TYPE_UNKNOWN, TYPE_INTEGER, TYPE_CHARACTER = 5, TYPE_STRUCTURE, TYPE_C_PTR, TYPE_POLYMORPHIC = 255 };
static int type_of(const Descriptor *given) {
  enum { FLANG_LAST_INTEGER = 11, FLANG_CHARACTER = 40, FLANG_C_PTR, FLANG_STRUCTURE, TYPE_OTHER = 254 };
  if (is_from_flang(given)) {
    int code = (unsigned char)given->vendor_codes[0];
    if (code <= FLANG_LAST_INTEGER) return TYPE_INTEGER;
    if (code == FLANG_CHARACTER) return TYPE_CHARACTER;
    return code == FLANG_C_PTR ? TYPE_C_PTR : code == FLANG_STRUCTURE ? TYPE_STRUCTURE : TYPE_OTHER;
  }
  int code = given->version == 1 ? (unsigned char)given->vendor_codes[1] : TYPE_UNKNOWN;
  // gfortran 11 gives CLASS(*) the number of C_PTR, with the size of its own record.
  return code == TYPE_C_PTR && given->element != sizeof(void *) ? TYPE_POLYMORPHIC : code;
}

static bool is_pointer_type(const Descriptor *given) {
  return type_of(given) == TYPE_C_PTR || (type_of(given) == TYPE_STRUCTURE && given->element == sizeof(void *));
}

// An untyped argument may be a C_PTR or C_DEVPTR that holds the address. For a CLASS(*) scalar gfortran gives a record
// of three words that begins with it.
static void *address_of(const Descriptor *given) {
  bool holds_address =
      is_pointer_type(given) || (type_of(given) == TYPE_POLYMORPHIC && given->element == 3 * sizeof(void *));
  bool is_readable = holds_address && given->base && !given->rank && !is_on_device(cufc_library_space(given->base));
  return is_readable ? *(void **)given->base : given->base;
}

static bool is_empty(const Descriptor *given) {
  for (int d = 0; d < given->rank; d++)
    if (!given->dimension[d].extent) return true;
  return !given->base;
}

// The last extent of an assumed-size array is negative. gfortran does not give the size of a polymorphic element.
static bool has_gaps(const Descriptor *given) {
  if (!given->rank || is_empty(given)) return false;
  long long stride = type_of(given) == TYPE_POLYMORPHIC ? given->dimension[0].stride : (long long)given->element;
  for (int d = 0; d < given->rank; stride *= given->dimension[d++].extent)
    if (given->dimension[d].extent > 1 && given->dimension[d].stride != stride) return true;
  return false;
}

static _Noreturn void refuse(const Arguments *arguments, int i, const char *complaint) {
  cufc_library_die(arguments->routine->name, "the argument '%s' %s", arguments->routine->parameters[i].name, complaint);
}

// A structure here is a wrapped constant, such as a cudaDataType.
static Descriptor *integer_argument(const Arguments *arguments, int i) {
  Descriptor *given = arguments->given[i];
  int type = type_of(given);
  if (!given->base || (type != TYPE_INTEGER && type != TYPE_UNKNOWN && (type != TYPE_STRUCTURE || given->element != 4)))
    refuse(arguments, i, "must be an integer");
  return given;
}

static long long narrowed(const Arguments *arguments, int i, long long value) {
  if (value < INT_MIN || value > INT_MAX) refuse(arguments, i, "does not fit the 32 bits that the library allows");
  return value;
}

// The count is the second argument, as in all of cuFFT's and NCCL's routines but the estimates, where it is the first.
static void *integer_array(Arguments *arguments, int i, bool wide) {
  const Descriptor *given = arguments->given[i];
  if (!given || !given->base || (is_pointer_type(given) && !address_of(given))) return NULL;
  Descriptor item = *integer_argument(arguments, i);
  long long count = arguments->values[i > 1 && arguments->routine->parameters[1].passing == PASS_INT].integer;
  if (given->rank == 1 && given->dimension[0].extent >= 0 && given->dimension[0].extent < count)
    refuse(arguments, i, "has too few elements");
  // Old programs write 0 where a layout is optional. In one dimension the strides must still count.
  bool is_blank = arguments->routine->parameters[i].optional && !given->rank && !read_integer(given);
  if (is_blank && count != 1) return NULL;
  for (int n = 0; is_blank && n < i; n++)
    if (!strcmp(arguments->routine->parameters[n].name, "n")) return arguments->values[n].pointer;
  void *copy = arguments->temporaries[i] = new_object(larger(count, 1) * sizeof(long long));
  for (int k = 0; k < count; k++, item.base += given->rank ? given->dimension[0].stride : (long long)given->element)
    if (wide)
      ((long long *)copy)[k] = read_integer(&item);
    else
      ((int *)copy)[k] = (int)narrowed(arguments, i, read_integer(&item));
  return copy;
}

static void *array_argument(Arguments *arguments, int i, bool must_locate) {
  const Descriptor *given = arguments->given[i];
  const Parameter *parameter = &arguments->routine->parameters[i];
  if (!given) return NULL;
  void *address = address_of(given);
  if (must_locate && address && !is_empty(given) && !parameter->optional && !parameter->may_be_on_host) {
    CufcSpace space = cufc_library_space(address);
    if (space == CUFC_HOST) arguments->on_host = parameter->name;
    if (!host_can_reach(space)) arguments->on_device = parameter->name;
    arguments->has_managed |= space == CUFC_MANAGED;
  }
  if (!has_gaps(given)) return address;
  if (parameter->kept) refuse(arguments, i, "is a section with gaps, but the library keeps its address");
  StandIn *stand_in = arguments->temporaries[i] = cufc_library_pack(given, arguments->routine->name);
  return stand_in->packed.base;
}

// The libraries load a double complex number with instructions that need more alignment than Fortran gives it.
static void *scalar_argument(Arguments *arguments, int i) {
  enum { ALIGNMENT = 16 };
  const Descriptor *given = arguments->given[i];
  void *address = address_of(given);
  if (given->element != ALIGNMENT || given->rank || (uintptr_t)address % ALIGNMENT == 0) return address;
  CufcSpace space = cufc_library_space(address);
  if (!host_can_reach(space)) return address;
  if (space == CUFC_MANAGED) await_managed_data(arguments->routine);
  return arguments->temporaries[i] = memcpy(new_object(ALIGNMENT), address, ALIGNMENT);
}

static Value option_from_letter(const Arguments *arguments, int i, const char *letters) {
  const Descriptor *given = arguments->given[i];
  const char *found = given->element && *given->base ? strchr(letters, toupper((unsigned char)*given->base)) : NULL;
  if (!found) refuse(arguments, i, "is a letter that BLAS does not know");
  return (Value){.integer = found - letters};
}

static Value convert(Arguments *arguments, int i, bool legacy, bool must_locate) {
  void *given = arguments->given[i];
  Passing passing = arguments->routine->parameters[i].passing;
  if (legacy && option_letters(passing)) passing = PASS_LETTER;
  if (option_letters(passing) && type_of(given) == TYPE_CHARACTER)
    return option_from_letter(arguments, i, option_letters(passing));
  switch (passing) {
  case PASS_LONG:
  case PASS_STREAM: return (Value){.integer = read_integer(integer_argument(arguments, i))};
  case PASS_LETTER: return (Value){.integer = *(char *)given};
  case PASS_FLOAT: return (Value){.real = *(float *)given};
  case PASS_DOUBLE: return (Value){.real = *(double *)given};
  case PASS_WRAPPED: return (Value){.integer = *(int *)given};
  case PASS_HANDLE: return (Value){.pointer = given ? *(void **)given : NULL};
  case PASS_ADDRESS: return (Value){.pointer = given};
  case PASS_INT_RESULT:
  case PASS_LONG_RESULT:
    if (!host_can_reach(cufc_library_space(integer_argument(arguments, i)->base)))
      refuse(arguments, i, "is in device memory, but must be a host variable");
    arguments->results[i].integer = read_integer(given);
    return (Value){.pointer = &arguments->results[i]};
  case PASS_INTS:
  case PASS_LONGS: return (Value){.pointer = integer_array(arguments, i, passing == PASS_LONGS)};
  case PASS_ARRAY: return (Value){.pointer = array_argument(arguments, i, must_locate)};
  case PASS_SCALAR: return (Value){.pointer = given ? scalar_argument(arguments, i) : NULL};
  default: return (Value){.integer = narrowed(arguments, i, read_integer(integer_argument(arguments, i)))};
  }
}

static bool is_on_gpu(const Routine *routine) {
  Visit visit = cufc_library_enter(routine->name);
  cufc_library_leave(visit);
  return visit.on_gpu;
}

// Some GPUs can reach host memory, so there only the plain BLAS names ask where their arrays are.
void arguments_begin(Arguments *arguments, const Routine *routine, void **given, bool legacy) {
  *arguments = (Arguments){.routine = routine, .given = given};
  bool must_locate = legacy || !is_on_gpu(routine);
  for (int i = 0; i < routine->count; i++) {
    arguments->values[i] = convert(arguments, i, legacy, must_locate);
    Passing passing = routine->parameters[i].passing;
    if (passing == PASS_INT || passing == PASS_LONG) arguments->has_zero_size |= !arguments->values[i].integer;
  }
}

void arguments_end(Arguments *arguments) {
  for (int i = 0; i < arguments->routine->count; i++) {
    const Parameter *parameter = &arguments->routine->parameters[i];
    long long result = arguments->results[i].integer;
    if (parameter->passing == PASS_INT_RESULT) write_integer(arguments->given[i], (int)result);
    if (parameter->passing == PASS_LONG_RESULT) write_integer(arguments->given[i], result);
    void *aligned = parameter->passing == PASS_SCALAR ? arguments->temporaries[i] : NULL;
    // Only a result has changed; a constant may lie in memory that cannot be written.
    const Descriptor *scalar = arguments->given[i];
    if (aligned && memcmp(scalar->base, aligned, scalar->element) != 0) memcpy(scalar->base, aligned, scalar->element);
    if (parameter->passing != PASS_ARRAY)
      free(arguments->temporaries[i]);
    else if (arguments->temporaries[i])
      cufc_library_unpack(arguments->temporaries[i], parameter->written, arguments->routine->name);
  }
}

typedef struct {
  const char *on_host, *on_device; // the name of a scalar that only that side can reach
  bool has_managed;
} Scalars;

static Scalars find_scalars(const Routine *routine, const Value *values) {
  Scalars scalars = {0};
  for (int i = 0; i < routine->count; i++) {
    if (routine->parameters[i].passing != PASS_SCALAR) continue;
    CufcSpace space = cufc_library_space(values[i].pointer);
    if (space == CUFC_MANAGED)
      scalars.has_managed = true;
    else
      *(is_on_device(space) ? &scalars.on_device : &scalars.on_host) = routine->parameters[i].name;
  }
  if (scalars.on_host && scalars.on_device)
    cufc_library_die(routine->name, "'%s' and '%s' must both be in host memory, or both in device memory",
                     scalars.on_host, scalars.on_device);
  return scalars;
}

// The mode follows the memory that holds the scalars, and the program's own is put back afterwards.
// Managed scalars suit both modes. Under -gpu=managed they are plain variables, so the library must be done with them
// on return, unless the program has asked for the device mode or is capturing a graph.
int call_with_pointer_mode(const Routine *routine, const Value *values) {
  Scalars scalars = find_scalars(routine, values);
  if (!scalars.on_host && !scalars.on_device && !scalars.has_managed) return cufc_library_call(routine, values);
  const Library *library = routine->library;
  int mode = 0;
  TRY(cufc_library_call(library->get_pointer_mode, (Value[]){values[0], {.pointer = &mode}}));
  bool may_defer = mode || (scalars.has_managed && is_capturing(routine));
  bool wanted = scalars.on_device || (!scalars.on_host && may_defer);
  if (scalars.has_managed && !wanted) await_managed_data(routine); // a kernel may be writing them
  if (mode != wanted) TRY(cufc_library_call(library->set_pointer_mode, (Value[]){values[0], {.integer = wanted}}));
  int status = cufc_library_call(routine, values);
  if (mode != wanted) cufc_library_call(library->set_pointer_mode, (Value[]){values[0], {.integer = mode}});
  if (scalars.has_managed && wanted && !may_defer) await_managed_data(routine);
  return status;
}

// As the host array of cublasGetVector, managed memory would make the copy one between devices, which does not wait.
static bool has_managed_in_place_of_host(const Routine *routine, const Value *values) {
  for (int i = 0; i < routine->count; i++)
    if (routine->parameters[i].may_be_on_host && cufc_library_space(values[i].pointer) == CUFC_MANAGED) return true;
  return false;
}

int call_from_fortran(const Routine *routine, void **given) {
  Arguments arguments;
  arguments_begin(&arguments, routine, given, false);
  if (arguments.on_host && !arguments.has_zero_size)
    cufc_library_die(routine->name, "the argument '%s' is in host memory, but must be in device memory",
                     arguments.on_host);
  int status = call_with_pointer_mode(routine, arguments.values);
  if (has_managed_in_place_of_host(routine, arguments.values)) await_managed_data(routine);
  arguments_end(&arguments);
  return status;
}

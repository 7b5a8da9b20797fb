// Finds NVIDIA's libraries. The compiler's driver and the runtime both link this.
#ifndef CUFC_GPU_LOCATE_H
#define CUFC_GPU_LOCATE_H

#include <stdbool.h>

// The newest CUDA that the driver supports, as 1000 * major + 10 * minor; 0 if there is no driver.
int cufc_driver_version(void);

// The architecture of the first GPU, such as 90, or 0 if there is none. Creates no context.
int cufc_present_architecture(void);

// The architecture that libraries must suit: the first GPU's, unless the compiler has been told of another.
int cufc_target_architecture(void);
void cufc_set_target_architecture(int architecture);

// CUDA 13 needs a driver of its own time, and has dropped the GPUs before Turing.
bool cufc_needs_cuda_12(void);

// Opens `file`, or failing that `other`, which may be null, from the first place that has either. Returns the handle
// from dlopen, or null. docs/install.md lists the places.
void *cufc_open_either(const char *file, const char *other);

// The same for a library that has these names in CUDA 13 and in CUDA 12; `file_of_12` is null if they are one name.
// Where the driver or the GPU needs CUDA 12, a copy from CUDA 12 in any place comes first.
void *cufc_open_nvidia_library(const char *file, const char *file_of_12);

// The file that a handle from dlopen stands for.
const char *cufc_library_path(void *library);

#endif

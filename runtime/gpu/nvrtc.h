// Compiles CUDA C with NVRTC, found at run time. The compiler's driver and the runtime both link this.
#ifndef CUFC_GPU_NVRTC_H
#define CUFC_GPU_NVRTC_H

#include <stdbool.h>
#include <stddef.h>

// Looks for an NVRTC 13 or 12 that suits the driver and the target GPU, wherever locate.h does.
bool cufc_nvrtc_available(void);
const char *cufc_nvrtc_path(void); // null if there is none

// 1000 * major + 10 * minor, as CUDA counts; 0 if there is no NVRTC.
int cufc_nvrtc_version(void);

// The GPUs that some NVRTC builds for, ended by a row of zeros. The `common` ones make up -gpu=ccall.
typedef struct {
  int architecture, first_version, last_version;
  bool common;
} KnownGpu;
extern const KnownGpu cufc_known_gpus[];
bool cufc_nvrtc_builds_for(const KnownGpu *gpu);

typedef enum { NVRTC_CUBIN, NVRTC_PTX } NvrtcOutput; // PTX is text, and its size counts the final null

// Returns 0 on success. `options` may be null, or is ended by null; the architecture (90 for sm_90) and --no-cache are
// added. The caller frees *code, which is null on failure, and *log, which is text even then.
int cufc_nvrtc_compile(const char *source, const char *name, const char *const *options, int architecture,
                       NvrtcOutput output, char **code, size_t *size, char **log);

#endif

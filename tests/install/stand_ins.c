// Stands in for NVRTC or the CUDA driver of version MAJOR.1, as far as finding and describing them goes.
#include <stddef.h>
#include <string.h>

#ifndef CAPABILITY
#define CAPABILITY 86
#endif

#define FAILS(name)                                                                                                    \
  int name(void) { return 1; }
FAILS(nvrtcCreateProgram)
FAILS(nvrtcCompileProgram)
FAILS(nvrtcGetProgramLogSize)
FAILS(nvrtcGetProgramLog)
FAILS(nvrtcGetCUBINSize)
FAILS(nvrtcGetCUBIN)
FAILS(nvrtcDestroyProgram)
const char *nvrtcGetErrorString(void) { return "only a stand-in"; }
int nvrtcVersion(int *major, int *minor) { return *major = MAJOR, *minor = 1, 0; }

int cuInit(void) { return 0; }
int cuDriverGetVersion(int *version) { return *version = MAJOR * 1000 + 10, 0; }
int cuDeviceGetCount(int *count) { return *count = GPUS, 0; }
int cuDeviceGetName(char *name) { return memcpy(name, "Stand-in", sizeof "Stand-in"), 0; }
int cuDeviceGetAttribute(int *value, int which) { return *value = which == 75 ? CAPABILITY / 10 : CAPABILITY % 10, 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { return *bytes = (size_t)24 << 30, 0; }

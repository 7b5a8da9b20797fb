// Which GPUs get a cubin in the object, and what the older ones lack.
#ifndef CUFC_ARCHITECTURE_H
#define CUFC_ARCHITECTURE_H

#include "base/base.h"

typedef VEC(int) ArchitectureList; // 90 stands for compute capability 9.0

// Those that -gpu= names and NVRTC can build for, or else that of the GPU in this machine.
ArchitectureList choose_architectures(void);

// Warns of each use in ir_module of something that the architecture lacks, if -gpu= names it. Such a use compiles, and
// fails if it is reached. Returns false if no cubin can be built at all.
bool check_features(int architecture);

#endif

// Joins relocatable device code into a module, with a linker that can read what NVRTC writes.
#ifndef CUFC_GPU_LINKER_H
#define CUFC_GPU_LINKER_H

#include "runtime/gpu/driver.h"

typedef struct {
  NvrtcOutput takes; // the form in which to add what NVRTC compiles
  bool is_driver;    // and not nvJitLink
  void *state;
  char log[MESSAGE_SIZE / 2];
  void *option_values[2]; // the driver writes to these for as long as the link lasts
} Linker;

int linker_begin(Linker *linker);
int linker_add_compiled(Linker *linker, Buffer code, const char *name); // may change the code
int linker_add_fat_binary(Linker *linker, const void *bytes, size_t size);
int linker_load(Linker *linker, void **module);
void linker_end(Linker *linker); // the log is then complete

#endif

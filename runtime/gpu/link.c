// Links a kernel with the device procedures that it calls in other Fortran files and in CUDA C.
#include "runtime/gpu/linker.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IMAGES = 1024 };

typedef struct {
  Linker linker;
  const CufcImage *images[MOST_IMAGES];
  int count;
  const char *c_code; // the section that has been added
  char *message;
} Link;

static int add_image(Link *link, const CufcImage *image, const char *const *extra) {
  if (!image->source) {
    snprintf(link->message, MESSAGE_SIZE, "it calls device code in %s, which was compiled with -gpu=nojit",
             image->file);
    return cudaErrorNoKernelImageForDevice;
  }
  int count = 0, extra_count = 0;
  while (image->options[count]) count++;
  while (extra[extra_count]) extra_count++;
  const char *options[count + extra_count + 2];
  memcpy(options, image->options, count * sizeof *options);
  options[count] = "--relocatable-device-code=true";
  memcpy(options + count + 1, extra, (extra_count + 1) * sizeof *options);
  Buffer code;
  TRY(compile_source(&code, image->source, image->file, options, link->linker.takes, link->message));
  int status = linker_add_compiled(&link->linker, code, image->file);
  free(code.bytes);
  return status;
}

// nvcc -rdc=true leaves one fat binary for each object in a section of the program.
static int add_c_code(Link *link, const CufcLinkage *linkage) {
  if (link->c_code == linkage->c_start) return 0;
  link->c_code = linkage->c_start;
  for (const char *at = linkage->c_start; at + sizeof(CufcFatBinary) <= linkage->c_end;) {
    CufcFatBinary header;
    memcpy(&header, at, sizeof header);
    size_t size = header.magic == CUFC_FAT_BINARY_MAGIC ? header.header_size + header.size : 0;
    if (size) TRY(linker_add_fat_binary(&link->linker, at, size));
    at += size ? (size + 7) / 8 * 8 : 8;
  }
  return 0;
}

static int add_imports(Link *link, const CufcImage *image) {
  static const char *const as_library[] = {"-DCUFC_EXPORTS", "-DCUFC_ONLY=-1", "-DCUFC_VARIANT=7", NULL};
  const CufcLinkage *linkage = image->linkage;
  for (int i = 0; i < linkage->import_count; i++) {
    const CufcImage *other = linkage->imports[i] ? linkage->imports[i]() : NULL;
    if (!other) TRY(add_c_code(link, linkage));
    for (int j = 0; j < link->count && other; j++)
      if (link->images[j] == other) other = NULL;
    if (!other) continue;
    if (link->count == MOST_IMAGES)
      die(NULL, "a kernel in %s calls device code in over %d files", image->file, MOST_IMAGES);
    link->images[link->count++] = other;
    TRY(add_image(link, other, as_library));
    TRY(add_imports(link, other));
  }
  return 0;
}

static int point_at_record(const char *symbol, void *record, void *module) {
  enum { NOT_FOUND = 500 };
  void *pointer;
  size_t bytes;
  int status = CALL(cuModuleGetGlobal_v2, &pointer, &bytes, module, symbol);
  if (status == NOT_FOUND) return 0; // the linker has dropped a routine that nothing calls
  TRY(status);
  TRY(CALL(cuMemcpyAsync, pointer, &record, sizeof record, NULL));
  return CALL(cuStreamSynchronize, NULL);
}

int load_linked(void **module, const CufcImage *image, const char *const *options, char message[MESSAGE_SIZE]) {
  Link link = {.message = message};
  int traps = mask_traps(), status = linker_begin(&link.linker);
  if (!status) status = add_image(&link, image, options);
  if (!status) status = add_imports(&link, image);
  if (!status) status = linker_load(&link.linker, module);
  for (int i = 0; i < link.count && !status; i++)
    status = visit_routine_records(link.images[i], point_at_record, *module);
  linker_end(&link.linker);
  if (traps) restore_traps(traps);
  if (status && !*message)
    snprintf(message, MESSAGE_SIZE, "its device procedures could not be linked (CUDA C needs nvcc -rdc=true): %s",
             link.linker.log);
  return status ? cudaErrorNoKernelImageForDevice : 0;
}

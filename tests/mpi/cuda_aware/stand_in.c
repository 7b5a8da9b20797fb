// Comes before the MPI library, answers the questions about CUDA as the environment says, and notes the address that
// a routine is given instead of running it.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static const void *given;

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && *value == '1';
}

#ifdef AS_OPEN_MPI
bool opal_cuda_support;
struct {
  char versions[40], type[44], name[64];
} mca_pml_base_selected_component = {.type = "pml"};
#endif

int MPIX_Query_cuda_support(void) {
#ifdef AS_OPEN_MPI
  opal_cuda_support = is_set("SWITCHED_ON");
  snprintf(mca_pml_base_selected_component.name, sizeof mca_pml_base_selected_component.name, "%s", getenv("LAYER"));
#endif
  return is_set("AWARE");
}

// They report an error, so that nothing goes on to use a request that they have not made.
#define NOTES(name)                                                                                                    \
  int MPI_##name(const void *buffer) { return given = buffer, 1; }                                                     \
  int PMPI_##name(const void *buffer) { return given = buffer, 1; }
NOTES(Send)
NOTES(Allreduce)
NOTES(Iallreduce)
NOTES(Ibcast)

const void *address_given(void) { return given; }

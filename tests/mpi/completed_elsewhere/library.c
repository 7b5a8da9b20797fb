#include <mpi.h>
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

void finish(MPI_Fint handle) {
  MPI_Request request = MPI_Request_f2c(handle);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Swaps a[0], a[2] and a[4] with the other rank, by large counts where there are any; then twice adds up a[6] over
// both.
void exchange(int *a, int other) {
  MPI_Datatype even;
#if MPI_VERSION >= 4
  MPI_Type_create_subarray_c(2, (MPI_Count[]){3, 2}, (MPI_Count[]){3, 1}, (MPI_Count[]){0, 0}, MPI_ORDER_C, MPI_INT,
                             &even);
  MPI_Type_commit(&even);
  MPI_Sendrecv_replace_c(a, 1, even, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#else
  MPI_Type_vector(3, 1, 2, MPI_INT, &even);
  MPI_Type_commit(&even);
  MPI_Sendrecv_replace(a, 1, even, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
  MPI_Type_free(&even);
  MPI_Request request;
  MPI_Allreduce_init(MPI_IN_PLACE, a + 6, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 2; i++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
}

# needs: mpi mpif90.openmpi flang-new-19
# Device buffers go through Open MPI from a program that flang hosts, by both modules.
# shellcheck disable=SC2016 # with-host sets MPIFC
unset LD_LIBRARY_PATH # another MPI may be on it
MPIFC=mpif90.openmpi "$PROJECT/tests/hosts/with-host" flang-new-19 sh -c 'OMPI_FC=$CUFC $MPIFC exchange.cuf -o exchange'
mpirun.openmpi --oversubscribe --allow-run-as-root -np 2 ./exchange

# A stand-in for a CUDA-aware MPI shows which calls go direct: Send, Allreduce, Ibcast, Iallreduce, Send from MPI_BOTTOM.
# needs: mpi
cc -shared -fPIC stand_in.c -o libstand_in.so
OMPI_FC="$CUFC" MPICH_FC="$CUFC" $MPIFC main.cuf -L. -Wl,-rpath,"$PWD" -lstand_in -o main
unset CUFC_PROTECT CUFC_MPI
route() { $MPIRUN -np 1 env "$@" ./main; }
test "$(route AWARE=0)" = sssss
test "$(route AWARE=1 CUFC_MPI=stage)" = sssss
test "$(route AWARE=0 CUFC_MPI=direct)" = ddddd
if route AWARE=0 CUFC_MPI=maybe 2>errors; then exit 1; fi
grep -q "CUFC_MPI is 'maybe'" errors

# The real Open MPI would share these variables, so they are only imitated around another.
if ! ldd main | grep -q libopen-pal; then
  test "$(route AWARE=1)" = dddss
  cc -shared -fPIC -DAS_OPEN_MPI stand_in.c -o libstand_in.so
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=ob1)" = ddsss
  test "$(route AWARE=1 SWITCHED_ON=0 LAYER=ob1)" = sssss
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=cm)" = sssss
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=ucx UCX_TLS=self,sm)" = sssss
else
  test "$(route AWARE=1 OMPI_MCA_opal_cuda_support=0)" = sssss
fi
echo PASS

# A stand-in for a CUDA-aware MPI shows which of Send, Allreduce, Ibcast and Iallreduce get the device's address.
# needs: mpi
cc -shared -fPIC stand_in.c -o libstand_in.so
OMPI_FC="$CUFC" MPICH_FC="$CUFC" $MPIFC main.cuf -L. -Wl,-rpath,"$PWD" -lstand_in -o main
unset CUFC_PROTECT CUFC_MPI
route() { $MPIRUN -np 1 env "$@" ./main; }
test "$(route AWARE=0)" = ssss
test "$(route AWARE=1 CUFC_MPI=stage)" = ssss
test "$(route AWARE=0 CUFC_MPI=direct)" = dddd
if route AWARE=0 CUFC_MPI=maybe 2>errors; then exit 1; fi
grep -q "CUFC_MPI is 'maybe'" errors

# The real Open MPI would share these variables, so they are only imitated around another.
if ! ldd main | grep -q libopen-pal; then
  test "$(route AWARE=1)" = ddds
  cc -shared -fPIC -DAS_OPEN_MPI stand_in.c -o libstand_in.so
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=ob1)" = ddss
  test "$(route AWARE=1 SWITCHED_ON=0 LAYER=ob1)" = ssss
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=cm)" = ssss
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=ucx UCX_TLS=self,sm)" = ssss
else
  test "$(route AWARE=1 OMPI_MCA_opal_cuda_support=0)" = ssss
fi
echo PASS

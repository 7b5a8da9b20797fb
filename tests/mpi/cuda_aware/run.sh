# A stand-in for a CUDA-aware MPI shows which calls go direct: Send, Allreduce, Ibcast, Iallreduce, Send from MPI_BOTTOM,
# and Send of CONSTANT data.
# needs: mpi
cc -shared -fPIC stand_in.c -o libstand_in.so
OMPI_FC="$CUFC" MPICH_FC="$CUFC" $MPIFC main.cuf -L. -Wl,-rpath,"$PWD" -lstand_in -o main
unset CUFC_PROTECT CUFC_MPI
route() { $MPIRUN -np 1 env "$@" ./main; }
test "$(route AWARE=0)" = ssssss
test "$(route AWARE=1 CUFC_MPI=stage)" = ssssss
test "$(route AWARE=0 CUFC_MPI=direct)" = dddddd
if route AWARE=0 CUFC_MPI=maybe 2>errors; then exit 1; fi
grep -q "CUFC_MPI is 'maybe'" errors

# The real Open MPI would share these variables, so they are only imitated around another.
if ! ldd main | grep -q libopen-pal; then
  test "$(route AWARE=1)" = dddsss
  cc -shared -fPIC -DAS_OPEN_MPI stand_in.c -o libstand_in.so
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=ob1)" = ddssss
  test "$(route AWARE=1 SWITCHED_ON=0 LAYER=ob1)" = ssssss
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=cm)" = ssssss
  test "$(route AWARE=1 SWITCHED_ON=1 LAYER=ucx UCX_TLS=self,sm)" = ssssss
else
  test "$(route AWARE=1 OMPI_MCA_opal_cuda_support=0)" = ssssss
fi
echo PASS

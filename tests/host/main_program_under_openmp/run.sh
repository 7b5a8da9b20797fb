# Under OpenMP a main program's variables stay static, in plain Fortran and in CUDA Fortran.
"$CUFC" -mp large.f90 -o plain
"$CUFC" -mp -cuda large.f90 -o rewritten
# shellcheck disable=SC3045 # dash and bash have it
ulimit -s 8192
./plain
./rewritten
echo PASS

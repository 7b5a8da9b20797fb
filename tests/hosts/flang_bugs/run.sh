# needs: flang-new-19
# What flang 19 would miscompile is right or refused, in plain Fortran and in CUDA Fortran.
. "$PROJECT/tests/driver/helpers.sh"
export CUFC_FC=flang-new-19

printf 'k = 1\n!$omp task firstprivate(k)\nprint *, k\n!$omp end task\nend\n' >task.f90
for language in '' -cuda; do
  "$CUFC" $language -O2 constructor.f90 2>warnings.txt
  passes ./a.out
  holds warnings.txt "^constructor.f90:14:5: warning: .*'weight'.*not optimised"
  "$CUFC" $language -O2 -mp index.F90
  passes ./a.out
  refused "^result.f90:12:5: error: flang 19 .*'div'" "$CUFC" $language result.f90
  refused '^task.f90:2:[0-9]+: error: flang 19 .*task' "$CUFC" $language -mp task.f90
done
echo PASS

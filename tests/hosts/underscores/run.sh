# Flags that change the names of external procedures change the user's, and not the runtime's.
# needs: gfortran-host
. "$PROJECT/tests/driver/helpers.sh"
cat >main.cuf <<'END'
real, device, allocatable :: a_d(:)
allocate (a_d(3))
a_d = 2
if (sum(a_d) == 6) call say_pass()
end
END
printf "subroutine say_pass()\nprint '(a)', 'PASS'\nend\n" >other.f90
for flag in -fno-underscoring -fsecond-underscore; do
  $FC $flag -c other.f90
  "$CUFC" $flag main.cuf other.o
  passes ./a.out
done
echo PASS

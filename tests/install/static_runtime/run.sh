# With -static-libcufc a program needs no file of cufc to run, and may have its own names.
. "$PROJECT/tests/install/installed.sh"

cat >main.cuf <<'END'
module boxes
  type box
    real, device, allocatable :: a(:)
  end type
  integer, bind(c, name='backend') :: clash = 7
end module

program main
  use boxes
  use curand
  type(curandGenerator) :: generator
  class(box), allocatable :: first, second
  real :: host(100)
  allocate(first)
  allocate(first%a(100))
  if (curandCreateGenerator(generator, CURAND_RNG_PSEUDO_DEFAULT) /= 0) error stop 'no generator'
  if (curandGenerateUniform(generator, first%a, 100) /= 0) error stop 'no numbers'
  host = first%a
  second = first
  deallocate(first)
  if (maxval(second%a) /= maxval(host) .or. maxval(host) < 0.5 .or. clash /= 7) error stop 'wrong copy'
  print '(a)', 'PASS'
end program
END
cufc -static-libcufc main.cuf -o main
readelf -d main >dynamic.txt
lacks dynamic.txt "libcufc|$(dirname "$(command -v cufc)" | sed 's/bin$/lib/')"
passes ./main
echo PASS

! A null pointer as an absent argument of an elemental function, and the last index of a loop with a huge step.
program plain_edges
  implicit none
  real :: a(100)
  integer, pointer :: power => null()
  integer :: i, last, trips
  a = 3
  a = raised(a, power)
  allocate (power, source=2)
  a = raised(a, power)
  if (any(a /= 9)) error stop 1
  last = 1
  trips = 0
  do i = 0, last, huge(0)
    trips = trips + 1
  end do
  if (trips /= 1 .or. i /= huge(0)) error stop 2
  print '(a)', 'PASS'
contains
  elemental real function raised(x, n)
    real, intent(in) :: x
    integer, intent(in), optional :: n
    raised = x
    if (present(n)) raised = x**n
  end function
end program

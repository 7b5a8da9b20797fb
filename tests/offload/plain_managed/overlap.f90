! Pointers into one managed array overlap like any others, so the host must run the loop.
program overlap
  implicit none
  integer, parameter :: n = 100000
  integer, allocatable, target :: a(:)
  integer, pointer :: x(:), y(:)
  integer :: i
  allocate (a(0:n))
  a = 0
  x => a(1:)
  y => a(:n - 1)
  do i = 1, n
    x(i) = y(i) + 1
  end do
  if (a(n) /= n) error stop 1
  x = y
  if (a(n) /= n - 1) error stop 2
  print '(a)', 'PASS'
end program

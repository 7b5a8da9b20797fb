! flags: -acc
! One thread needs megabytes of temporaries, far more than a GPU's stack holds.
program lone_thread
  implicit none
  integer, parameter :: n = 1000000
  integer, allocatable :: a(:), order(:)
  integer :: i
  a = [(i, i = 1, n)]
  order = a(n:1:-1)
  !$acc serial
  a(:) = a(order)
  a(:) = [(a(i) + 1, i = 1, n)]
  !$acc end serial
  if (any(a /= order + 1)) error stop 1
  print *, 'PASS'
end program

! flags: -acc
! A compute region may hold a WRITE to any unit, which goes to standard output.
program output_unit
  implicit none
  integer :: a(100), i, log_unit
  log_unit = 6
  !$acc parallel loop copyout(a)
  do i = 1, 100
    a(i) = i
    if (a(i) < 0) write (17, *) 'negative', i
    if (a(i) == 50) write (log_unit, '(a)') 'PASS'
  end do
  if (sum(a) /= 5050) error stop 1
end program

! PART is one of the module's functions.
program main
  use parts
  implicit none
  integer :: got(500), i
  do i = 1, size(got)
    got(i) = PART(i)
  end do
  do i = 1, size(got)
    if (got(i) /= PART(i)) error stop 'the device differs from the host'
  end do
  print '(a)', 'PASS'
end program

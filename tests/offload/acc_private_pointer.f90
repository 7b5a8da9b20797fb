! A scalar pointer that is private to an inner loop.
! flags: -acc
program private_pointer
  implicit none
  integer, target :: a(40, 8)
  integer, pointer :: p
  integer :: i, j
  a = 1
  !$acc parallel loop gang
  do j = 1, 8
    !$acc loop worker private(p)
    do i = 1, 40
      p => a(i, j)
      p = p + i*j
    end do
  end do
  if (sum(a) /= 320 + 820*36) error stop 1
  print '(a)', 'PASS'
end program

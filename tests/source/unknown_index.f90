! An offloaded loop is planned before the host compiler can object to its index.
! flags: -acc
! reject: cannot count a loop
program main
  implicit none
  integer :: a(4)
  !$acc parallel loop
  do undeclared = 1, 4  ! <- here
    a(1) = 0
  end do
end program

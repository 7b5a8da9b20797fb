! flags: -acc
! abort: stack
! A GPU gives a thread half a megabyte. The program must not go on as if the loop had run.
program failed_launch
  implicit none
  real, allocatable :: work(:)
  real :: a(64)
  integer :: i
  allocate (work(400000))
  !$acc parallel loop gang vector private(work)
  do i = 1, 64
    work = i
    work(i * i) = 0
    a(i) = sum(work(::i))
  end do
  print *, a(1)
end program

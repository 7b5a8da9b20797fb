! A jump out of a DATA region ends it, and no other.
! flags: -acc -gpu=nomanaged
program leaves_data
  implicit none
  real :: a(10) = 0, b(10) = 0
  integer :: k
  !$acc data copy(a)
  call return_early(a)
  !$acc end data
  if (any(a /= 1)) error stop 1
  do k = 1, 5
    !$acc data copy(a)
    !$acc data copy(b)
    !$acc kernels
    a = a + 1
    b = b + 1
    !$acc end kernels
    if (k == 1) cycle
    if (k == 2) go to 10
    if (k == 3) exit
    !$acc end data
10  if (any(b /= 2) .or. any(a /= 2)) error stop 2
    !$acc end data
  end do
  if (any(a /= 4) .or. any(b /= 3)) error stop 3
  print '(a)', 'PASS'
contains
  subroutine return_early(x)
    real :: x(10), ones(10)
    !$acc data create(ones)
    !$acc kernels
    ones = 1
    x = x + ones
    !$acc end kernels
    if (size(x) > 0) return
    !$acc end data
  end subroutine
end program

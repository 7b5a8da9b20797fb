module names
  real, external :: twice
  !$acc routine(twice) seq
end module

subroutine sweep(n, m, x, y, k)
  use names
  implicit none
  integer, intent(in) :: n, m
  real, intent(in) :: x(n)
  real :: y(n, m)
  integer :: k(m), j, whole
  external :: axpy
  !$acc routine(axpy) seq
  !$acc routine(split) seq

  !$acc parallel loop
  do j = 1, m
    call axpy(n, real(j), x, y(1, j))
    call axpy(2, twice(0.25), x(1:3:2), y(:, j))
    call split(j + 0.5d0, whole, 'abc')
    k(j) = whole
  end do
end subroutine

! A constant stands behind n, which the routine might have changed for all that its caller knows.
subroutine once(n, x, y)
  real :: x(n), y(n)
  !$acc routine(axpy) seq
  !$acc kernels
  call axpy(n, 0.5, x, y)
  !$acc end kernels
end subroutine

program main
  implicit none
  integer, parameter :: m = 300
  real, parameter :: x(3) = [1, 2, 3]
  real :: y(3, m)
  integer :: k(m), j

  y = 0
  call sweep(3, m, x, y, k)
  do j = 1, m
    if (any(y(:, j) /= 2 * j * x + [1, 3, 0]) .or. k(j) /= j + 3) error stop 'wrong'
  end do
  call once(3, y(:, 2), y(:, 1))
  if (any(y(:, 1) /= [8, 18, 18])) error stop 'wrong with a constant'
  print '(a)', 'PASS'
end program

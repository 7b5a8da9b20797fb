! An array stays present when it is passed to a CONTIGUOUS dummy, though only the run can tell that it is contiguous.
! flags: -acc -gpu=nomanaged
module contiguous_dummies
  implicit none
contains
  subroutine increment(x, amounts)
    real, contiguous :: x(:, :)
    real, contiguous, optional, intent(in) :: amounts(:)
    real :: amount
    amount = 1
    if (present(amounts)) amount = sum(amounts)
    !$acc kernels
    x = x + amount
    !$acc end kernels
  end subroutine

  subroutine pass_on(x, amounts)
    real :: x(:, :)
    real, optional, intent(in) :: amounts(:)
    call increment(x, amounts)
    if (size(x) > 0) call increment(x(:, 2:3))
  end subroutine
end module

program contiguous
  use contiguous_dummies
  real, target :: a(4, 4) = 0
  real, pointer :: p(:, :)
  real :: amounts(4) = [10, 1000, 10, 1000]
  p => a
  !$acc data copy(a)
  call pass_on(a)
  call pass_on(a, amounts(::2))
  call increment(p)
  !$acc end data
  if (sum(a) /= 16*22 + 2*8) error stop 1
  call pass_on(a(::2, :))
  if (sum(a) /= 16*22 + 2*8 + 8 + 4) error stop 2
  print '(a)', 'PASS'
end program

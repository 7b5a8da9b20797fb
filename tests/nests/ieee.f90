! flags: -stdpar=gpu
! The device has no IEEE flags, so a loop whose flags are read stays on the host.
module arithmetic
contains
  subroutine invert(a)
    real :: a(1000)
    do concurrent (i = 1:1000)
      a(i) = 1 / a(i)
    end do
  end subroutine
end module

program ieee
  use arithmetic
  use, intrinsic :: ieee_arithmetic
  implicit none
  real :: a(1000)
  procedure(invert), pointer :: chosen
  logical :: is_set
  integer :: i
  a = [(i - 500, i = 1, 1000)]
  call ieee_set_flag(ieee_divide_by_zero, .false.)
  chosen => invert
  call chosen(a)
  call ieee_get_flag(ieee_divide_by_zero, is_set)
  call ieee_set_flag(ieee_divide_by_zero, .false.)
  if (.not. is_set .or. ieee_is_finite(a(500))) error stop 1
  print *, 'PASS'
end program

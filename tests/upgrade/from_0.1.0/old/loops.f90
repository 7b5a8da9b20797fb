! For --offload and -stdpar: a body that loops elsewhere can run, and procedures that leave their arrays on the device.
module loops
  use sizes
  implicit none
  private :: third
contains
  real(wp) function third(x)
    real(wp), intent(in) :: x
    third = x / 3
  end function

  real(wp) function cube_third(x)
    real(wp), intent(in) :: x
    cube_third = third(x**3)
  end function

  subroutine relax(a, b)
    real(wp) :: a(:), b(:)
    integer :: i
    do i = 1, size(a)
      a(i) = a(i) + b(i)
    end do
  end subroutine

  subroutine count_up(a)
    real(wp) :: a(:)
    integer :: i
    do concurrent (i = 1:size(a))
      a(i) = 3 * i
    end do
  end subroutine
end module

module parts
  implicit none
  type cell
    integer :: count, preset = 4
    real :: weights(2)
  end type
contains
  integer function wrapped(i)
    integer, intent(in) :: i
    integer :: sum
    integer(8) :: long, long_sum
    long = i * 6364136223846793005_8
    sum = i + huge(i) ! named, since gfortran's front end simplifies `i + huge(i) > i` whatever the flags
    long_sum = long + huge(long)
    wrapped = count([sum > i, i * 1103515245 / 1103515245 == i, -i - huge(i) < 0, long_sum > long])
  end function

  integer function signed(i)
    integer, intent(in) :: i
    signed = int(sign(2.0, -real(mod(i, 2)))) + int(sign(10d0, -real(mod(i, 3), 8)))
  end function

  integer function divided(i)
    integer, intent(in) :: i
    complex :: z
    z = cmplx(i, 1) * 1e30
    divided = merge(1, 0, real(cmplx(1, 0) / z) == 0) + nint(aimag(cmplx(-i, 5 * i) / cmplx(1, 1)))
  end function

  integer function fused(i)
    integer, intent(in) :: i
    real :: x
    x = 1 + i * epsilon(x)
    fused = merge(1, 0, x * x - (1 + 2 * i * epsilon(x)) == 0)
  end function

  integer function unset(i)
    integer, intent(in) :: i
    integer :: bins(3)
    real :: x
    complex(8) :: z
    logical :: flag
    character(3) :: word
    type(cell) :: c
    bins(1 + mod(i, 3)) = i
    unset = sum(bins) + iachar(word(3:3)) + 10 * c%count + 100 * c%preset
    unset = unset + 10000 * count([x > 0, x == 0, aimag(z) > 0, flag, c%weights(2) > 0])
    block
      integer :: inner
      unset = unset + inner
    end block
  end function

  integer function counted(i)
    integer, intent(in) :: i
    integer :: calls
    calls = calls + 1
    counted = calls + i
  end function
end module

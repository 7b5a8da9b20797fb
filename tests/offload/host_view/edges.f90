! Statements whose arguments are absent, empty or not finite, or whose shapes the device has decided.
module edge_cases
  implicit none
  type extent
    integer :: n
  end type
contains
  elemental integer function plus(extra, x)
    integer, intent(in), optional :: extra
    integer, intent(in) :: x
    plus = x
    if (present(extra)) plus = x + extra
  end function

  subroutine optionals(a, mask, boundary, extra)
    integer :: a(:), b(size(a)), total
    logical, optional :: mask(:)
    integer, optional :: boundary, extra(:)
    total = sum(a, mask=mask) + maxval(a, mask=mask) + sum(plus(extra, a))
    b = eoshift(a, 1, boundary)
    print *, total, sum(b)
  end subroutine

  subroutine split(a, parts, each)
    integer :: a(10, 10), parts, i, j
    type(extent), pointer :: each
    do j = 1, parts
      do i = 1, 10 / parts
        a(i, j) = 1
      end do
    end do
    do j = parts, 1, -1
      do i = 1, each%n
        a(i, j) = a(i, j) + j
      end do
    end do
    print *, sum(a)
  end subroutine
end module

program edges
  use edge_cases
  use ieee_arithmetic
  implicit none
  integer :: a(100), ends(100), grid(10, 10) = 0, i
  integer, allocatable :: part(:)
  type(extent), pointer :: each => null()
  real :: r(100), x, y
  complex :: z = (1, 2)
  a = [(i, i = 1, 100)]
  call optionals(a, a < 9, 4, a)
  call optionals(a)
  call split(grid, 0, each)
  allocate(each, source=extent(3))
  call split(grid, 2, each)

  x = ieee_value(x, ieee_quiet_nan)
  r = x
  x = maxval(r)
  y = ieee_value(y, ieee_positive_inf)
  r = y
  y = minval(r)
  print *, x, y
  x = maxval(r, r < 0)
  print *, x

  ends = 80
  allocate(part(80))
  print *, ends(2)
  ends = ends + a
  part = a(1:ends(2))
  print *, size(part)

  do i = 1, 100
    z%re = i
    a(i) = 0
  end do
  print *, z
end program

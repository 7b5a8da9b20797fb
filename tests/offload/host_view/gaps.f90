! Scalar arguments that lie between the elements of a section.
module gaps_m
contains
  subroutine row(r, x, y)
    integer :: r(:), x, y, i, b(100)
    b = 1
    do i = 1, size(r)
      r(i) = r(i) + 1
    end do
    x = 5
    r = r + 1
    y = 0
    r = r + 1
    do i = 1, 100
      y = y + b(i)
    end do
    print *, y
  end subroutine
end module
program gaps
  use gaps_m
  integer :: a(4, 100)
  a = 0
  call row(a(1, :), a(2, 3), a(3, 3))
  print *, a(:, 3)
end

module smoothing
  implicit none
contains
  pure subroutine pair(both, x)
    integer, intent(out) :: both(2)
    integer, intent(in) :: x
    both = [x, -2 * x]
  end subroutine

  pure subroutine bump(a, i, j)
    integer, intent(inout) :: a(:, :)
    integer, intent(in) :: i, j
    a(i, j) = a(i, j) + 1
  end subroutine

  subroutine smooth(a, m, n)
    integer :: m, n, a(m, n), i, j, k
    integer :: near(3), both(2), column(m), edge(n)
    do concurrent (j = 1:n, i = 1:m) ! private(near)
      do k = 1, 3
        near(k) = a(i, j) + k
      end do
      a(i, j) = sum(near)
    end do
    do concurrent (j = 1:n, a(1, j) > 20) ! private(both)
      call pair(both, a(1, j))
      a(2, j) = both(1) + both(2)
    end do
    do concurrent (j = 1:n) ! LOCAL
      do i = 1, m
        column(i) = a(i, j)
      end do
      a(:, j) = column(m:1:-1)
    end do
    edge = 1
    do concurrent (j = 1:n, i = 1:m) ! threads$
      if (i == 1) edge(j) = edge(j) + a(i, j)
      call bump(a, i, j)
    end do
    print *, sum(a), sum(a(1, :)), sum(edge)
  end subroutine
end module

program scratch
  use smoothing
  implicit none
  integer :: a(8, 500), i
  a = reshape([(i, i = 1, 4000)], [8, 500])
  call smooth(a, 8, 500)
end program

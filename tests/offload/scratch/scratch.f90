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

  pure subroutine reverse(line, space)
    integer, intent(inout) :: line(:), space(:)
    space = line
    line = space(size(line):1:-1)
  end subroutine

  subroutine filter(a, m, n)
    type :: workspace
      integer, allocatable :: list(:), lists(:, :)
    end type
    integer :: m, n, a(m, n), i, j, k, top
    integer :: column(m), columns(m, n)
    type(workspace) :: work
    allocate (work%list(m), work%lists(m, n))
    do concurrent (j = 1:n) ! 'column(top)'.*LOCAL
      top = 0
      do i = 1, m
        if (mod(a(i, j), 3) /= 0) cycle
        top = top + 1
        column(top) = a(i, j)
      end do
      a(1, j) = sum(column(:top))
    end do
    do concurrent (j = 1:n) ! 'column'.*LOCAL
      call reverse(a(:, j), column)
    end do
    do concurrent (j = 1:n) ! firstprivate(work%list)
      k = 1 + mod(j, m)
      if (k == 2) work%list(:k) = a(:k, j)
      if (k == 2) a(1, j) = work%list(2)
    end do
    do concurrent (j = 1:n) ! threads$
      call reverse(a(:, j), columns(:, j))
    end do
    do concurrent (j = 1:n) ! threads$
      k = n + 1 - j
      associate (mine => work%lists(:, k))
        mine = a(:, j)
        a(2, j) = mine(3)
      end associate
      if (k == 1) column = a(:, j)
      if (k == 1) a(4, j) = column(5)
    end do
    print *, sum(a, dim=2)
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
    do concurrent (j = 1:n) ! firstprivate(column)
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
  call filter(a, 8, 500)
end program

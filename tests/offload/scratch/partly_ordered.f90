! Iterations that share scratch space remember their stores, or run in order along the indices that share it. Code
! that never runs shares nothing.
module partly_m
  implicit none
contains
  pure subroutine reverse(line, space)
    integer, intent(inout) :: line(:), space(:)
    space = line
    line = space(size(line):1:-1)
  end subroutine

  subroutine sweep(a, m, n, p, is_forced)
    integer, intent(in) :: m, n, p
    logical, intent(in) :: is_forced
    integer, intent(inout) :: a(m, n, p)
    integer, parameter :: setup = 2
    integer :: plane(m, n), row(m), line(m + n), columns(n, m), i, j, k, found
    plane = 1
    do concurrent (k = 1:p, j = 1:n, i = 1:m) ! over k, j, i in .* threads$
      if (setup == 1) plane(i, j) = plane(i, j) + 1
      if (setup /= 1) then
        a(i, j, k) = a(i, j, k) + plane(i, j)
      else
        plane(i, j) = a(i, j, k)
      end if
    end do
    do concurrent (k = 1:p, j = 1:n, i = 1:m) ! over k, j, i in .*buffered(plane)
      if (is_forced) plane(i, j) = a(i, j, k) + k
      a(i, j, k) = a(i, j, k) + plane(i, j)
    end do
    print *, sum(a)
    found = 0
    do concurrent (i = 1:m, j = n:1:-2, k = 1:size(a, 3), j /= 3) ! buffered(row); lastprivate(found)
      row(i) = mod(a(i, j, k), 7)
      if (i == 5 .and. j == 5 .and. k == 2) found = 1 + row(i)
      if (row(i) == 0) cycle
      a(i, j, k) = row(i) * j
    end do
    print *, sum(a), found
    do concurrent (i = 1:m, k = 1:p) ! over i in .*in order over k,
      call reverse(a(i, :, k), columns(:, i))
    end do
    do concurrent (i = 1:m, k = p:0) ! buffered(row)
      row(i) = 0
      a(i, 1, k) = row(i)
    end do
    print *, sum(a(:, 1, :))
    do concurrent (i = 1:m) ! over i, j in .*buffered(row)
      do concurrent (j = 1:n) ! in parallel
        row(i) = a(i, j, 1) + j
        a(i, j, 2) = 2 * row(i)
      end do
    end do
    do concurrent (i = 1:m, j = 1:n, k = 1:p) ! buffered(line)
      line(i + j) = a(i, j, k)
      a(i, j, k) = line(i + j) + 1
    end do
    do concurrent (i = 1:m, k = 1:p) ! buffered(row)
      row(1 + mod(i, 2)) = a(i, 1, k)
      a(i, 2, k) = row(1 + mod(i, 2))
    end do
    print *, sum(a)
  end subroutine
end module

program partly_ordered
  use partly_m
  implicit none
  integer :: a(70, 9, 4), i
  a = reshape([(i, i = 1, size(a))], shape(a))
  call sweep(a, 70, 9, 4, .true.)
end program

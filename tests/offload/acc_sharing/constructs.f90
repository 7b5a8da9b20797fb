! Parallel loops under ASSOCIATE and BLOCK.
program constructs
  implicit none
  integer, parameter :: n = 100, m = 40
  integer :: a(n, m), totals(m), i, j

  a = 1
  !$acc parallel loop gang
  do j = 1, m
    associate (column => a(:, j), first => 3 * j)
      column(1) = column(1) + 5
      !$acc loop vector
      do i = 2, n ! is in parallel over the 32 threads
        column(i) = column(1) + first + i
      end do
    end associate
  end do
  print *, sum(a)

  !$acc parallel loop gang
  do j = 1, m
    block
      integer :: total
      total = j
      !$acc loop vector reduction(+:total)
      do i = 1, n ! is in parallel over the 32 threads
        total = total + a(i, j)
      end do
      totals(j) = total
    end block
  end do
  print *, totals

  !$acc parallel loop gang
  do j = 1, m
    associate (total => totals(j))
      !$acc loop vector reduction(+:total)
      do i = 1, n ! is in order
        total = total + a(i, j)
      end do
    end associate
  end do
  print *, totals
end program

! Parallel loops under ASSOCIATE and BLOCK.
program constructs
  implicit none
  integer, parameter :: n = 100, m = 40
  type :: grid
    integer :: last
    integer, allocatable :: u(:)
  end type
  type(grid) :: g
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

  allocate (g%u(0:n), source=1)
  g%last = 0
  !$acc data copy(g, g%u, a)
  !$acc serial
  g%last = n - 1
  !$acc end serial
  !$acc parallel
  do j = 1, 3
    associate (u => g%u, last => g%last, column => a(:, j + 1), twice => 2 * j, k => j)
      !$acc loop
      do i = 1, last ! is parallel over i
        column(i) = u(i - 1) + twice + last + k
      end do
      last = last - 1
    end associate
  end do
  !$acc end parallel
  !$acc end data
  print *, sum(a), g%last

  !$acc parallel num_gangs(1) if (g%last > 0)
  block
    integer :: total, m
    m = 7
    total = 0
    !$acc loop reduction(+:total)
    do i = 1, m ! is parallel over i
      total = total + a(i, 1)
    end do
    block
      !$acc loop
      do i = 1, n ! is parallel over i
        a(i, 2) = total + m
      end do
    end block
  end block
  !$acc end parallel
  print *, sum(a)

  !$acc kernels
  associate (u => g%u, row => a(1, :))
    u = u + 2
    do i = 1, m ! is parallel over i
      row(i) = u(i) * i
    end do
  end associate
  !$acc end kernels
  print *, sum(a), sum(g%u)

  j = 1
  !$acc kernels
  associate (k => j)
    k = k + 1
    do i = 1, n ! is in order
      a(i, j) = k
    end do
  end associate
  !$acc end kernels
  print *, sum(a)
end program

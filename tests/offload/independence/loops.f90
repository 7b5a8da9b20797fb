! Statements that are independent for reasons beyond equal subscripts, beside some that only look so.
module loops_m
  implicit none
  type block
    integer :: nx, total
    integer, pointer :: u(:)
  end type
contains
  subroutine subscripts(n, m, a, flat, x, b)
    integer :: n, m, a(n, m), flat(n*m), x(2*n), i, j, k, first
    type(block) :: b(2)
    do j = 1, m ! offloaded
      do i = 1, n
        k = (j - 1)*n + i
        flat(k) = flat(k) + a(i, j)
      end do
    end do
    do j = 1, m - 1 ! kept: flat
      flat((j - 1)*n + 1:j*n + 1) = flat((j - 1)*n + 1:j*n + 1) + j
    end do
    do i = 1, n ! offloaded
      x(i + n) = x(i)
    end do
    do i = 1, n ! kept: x
      x(i + n - 1) = x(i) + 1
    end do
    do i = 1, n ! kept: x
      x(i) = x(i + m) + 1
    end do
    do i = 2, n ! offloaded
      x(i) = x(i) - x(1)
    end do
    do first = 1, n, m ! offloaded
      do i = first, min(first + m - 1, n)
        x(i) = 2*x(i)
      end do
    end do
    do k = 1, 2 ! kept: a
      do j = k + 1, m ! offloaded
        do i = k + 1, n
          a(i, j) = mod(a(i, j) - a(i, k)*a(k, j), 50)
        end do
      end do
    end do
    k = 2
    do i = 1, b(k)%nx ! offloaded
      associate (here => b(k)%u(i), left => x(i))
        here = here + left
      end associate
    end do
  end subroutine

  subroutine statements(n, m, a, x, y)
    integer :: n, m, a(n, m), x(2*n), y(n), square(m, m), i, j, s
    a(1, :) = a(n, :) ! offloaded
    x(1:n) = x(n + 1:2*n) ! offloaded
    x(1:2*n:2) = x(2:2*n:2) + 1 ! offloaded
    x(2:n) = x(1:n - 1) ! kept: x
    where (y > 5) ! offloaded
      y = y - x(1:n)
    elsewhere (y > 2)
      x(1:n) = y
    elsewhere
      y = 0
    end where
    where (y(2:) > 0) y(:n - 1) = 1 ! kept: y
    forall (i=1:n, j=1:m, i /= j) a(i, j) = a(i, j) + y(i) ! offloaded
    forall (i=1:m, j=1:m) a(i, j) = a(j, i) ! kept: a
    square = a(:m, :)
    call rearrange(square, a(m + 1:2*m, :), x(:m))
    a(:m, :) = square
    s = 1
    s = s + sum(a, a > 0)/n + count(y == 0) ! offloaded
    if (maxval(abs(a)) > 3 .and. s > 0) s = s + product(merge(2, 1, y == 1 .and. x(:n) == 0)) ! offloaded
    if (all(y < 1000)) print *, s ! offloaded
  end subroutine

  subroutine rearrange(a, b, x)
    integer :: a(:, :), b(:, :), x(:), j
    b = cshift(a, -13, 2) + eoshift(cshift(a + 1, 1), 2, 7, dim=2) - eoshift(a, -1) ! offloaded
    a = transpose(b) + spread(x, 1, size(x))*spread(x + 1, 2, size(x)) ! offloaded
    a = cshift(a, 1) ! kept: a
    do j = 1, size(a, 2) ! offloaded
      a(:, j) = a(:, j) + b(:, j)
    end do
    do j = 1, size(a, 2) ! kept
      b(:j, j) = b(j:1:-1, j)
    end do
  end subroutine

  subroutine assumed_size(n, x, y, a, lda, pick)
    integer :: n, lda, x(*), y(*), a(lda, *), pick(n), i, j
    do i = 1, n ! offloaded
      y(i) = y(i) + 2*x(i)
    end do
    do j = 1, 9 ! offloaded
      do i = 1, n - 1
        a(i, j) = a(i, j) + y(i + 1)
      end do
    end do
    do i = 1, 2*n ! kept: y
      if (i <= n) y(i) = y(i) + 1
    end do
    do concurrent (i=1:n) ! offloaded
      x(i) = y(i) + 1
    end do
    do concurrent (i=1:n) ! offloaded
      y(i) = x(pick(i))
    end do
  end subroutine
end module

program loops
  use loops_m
  implicit none
  integer, parameter :: n = 90, m = 11
  integer :: a(n, m), flat(n*m), x(2*n), y(n), i
  type(block) :: b(2)
  a = reshape([(mod(7*i, 11), i=1, n*m)], [n, m])
  flat = 1
  x = [(i, i=1, 2*n)]
  y = [(mod(i, 9), i=1, n)]
  b%nx = n
  allocate (b(2)%u(n), source=3)
  call subscripts(n, m, a, flat, x, b)
  call statements(n, m, a, x, y)
  call assumed_size(n, x, x(n + 1), a(2, 3), n, [(n + 1 - i, i=1, n)])
  print *, a, flat, x, y, b(2)%u
end program

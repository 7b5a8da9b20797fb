! Callees, pointers and aliases that make a loop depend on its order without showing it.
module hidden_m
  implicit none
  integer, parameter :: n = 100
  type item
    integer :: a = 1, b = 2
  end type
  type holder
    integer :: k
    integer, pointer :: p(:)
  end type
  integer :: gs = 0, ga(n)
  integer, target :: ts
contains
  subroutine reset(x)
    type(item), intent(out) :: x
    x%a = 5
  end subroutine
  subroutine partial(w, k)
    integer, intent(out) :: w(3)
    integer, intent(in) :: k
    w = k
  end subroutine
  subroutine maybe(x, k)
    integer :: x, k
    if (k > 50 .and. k < 60) x = k
  end subroutine
  integer function counter()
    integer :: c = 0
    c = c + 1
    counter = c
  end function
  integer function rd()
    rd = gs
  end function
  recursive integer function fib(k) result(r)
    integer, intent(in) :: k
    r = k
    if (k > 1) r = fib(k - 1) + fib(k - 2)
  end function
  integer function autos(k)
    integer, intent(in) :: k
    integer :: w(k)
    w = 1
    autos = sum(w)
  end function
  integer function big(k)
    integer, intent(in) :: k
    integer :: w(50000)
    w = k
    big = w(k)
  end function
  integer function thru(h, i)
    type(holder), intent(in) :: h
    integer, intent(in) :: i
    h%p(1) = i
    thru = 1
  end function
  subroutine same(x, y)
    integer :: x(n), y(n), i
    do i = 2, n
      x(i) = y(i - 1) + 1
    end do
  end subroutine
  subroutine scal(x, s)
    integer :: x(n), s, i
    do i = 1, n
      x(i) = x(i) + s
    end do
  end subroutine
  subroutine glob(x)
    integer, target :: x(n)
    integer :: i
    do i = 2, n
      ga(i) = x(i - 1) + 1
    end do
  end subroutine
  function fres(x) result(r)
    integer :: x(n), r, i
    do i = 1, n
      r = x(i)
    end do
  end function
  elemental subroutine inc(x)
    integer, intent(inout) :: x
    x = x + 1
  end subroutine
  impure elemental integer function noisy(x)
    integer, intent(in) :: x
    gs = gs + 1
    noisy = x + gs
  end function
end module
program hidden
  use hidden_m
  implicit none
  integer :: a(n), b(n), i, j, t, w(3), e1(n), e2(n), k
  integer, target :: c(n), idx
  integer, pointer :: ps, p1(:), p2(:, :)
  type(item) :: it, its(n)
  type(holder) :: h
  character(n) :: str
  character(:), allocatable :: ds
  real :: r(n), x
  equivalence (e1(2), e2(1))
  a = 1; b = 0; t = 0; c = 0
  do i = 1, n
    call maybe(t, i); a(i) = t
  end do
  print *, sum(a), t
  do i = 1, n
    call maybe(b(i), i)
  end do
  print *, sum(b)
  do i = 1, n
    a(i) = counter()
  end do
  print *, sum(a)
  do i = 1, n
    gs = i; a(i) = rd()
  end do
  print *, sum(a), gs
  do i = 1, n
    gs = i; a(i) = gs
  end do
  print *, rd()
  do i = 1, n
    a(i) = fib(mod(i, 12)) + autos(i)
  end do
  print *, sum(a)
  do i = 1, n
    a(i) = big(i)
  end do
  print *, sum(a)
  do i = 1, n
    a(i) = fib(mod(i, 12))
  end do
  h%p => c
  do i = 1, n
    a(i) = thru(h, i)
  end do
  print *, c(1)
  a = 0; call same(a, a); print *, a(n)
  a = 1; call scal(a, a(3)); print *, a(1)
  ga = 0; call glob(ga); print *, ga(n)
  ps => ts
  do i = 1, n
    ts = i; a(i) = ps
  end do
  print *, sum(a)
  ps => idx
  do idx = 1, n
    a(idx) = ps
  end do
  print *, sum(a)
  ps => c(50); c = 1
  do i = 1, n
    c(i) = c(i) + ps
  end do
  print *, sum(c)
  p2(1:10, 1:10) => c; p1 => c(2:)
  do i = 1, n - 1
    p1(i) = c(i) + 1
  end do
  print *, sum(c)
  p1(0:) => c
  do i = 1, n - 1
    p1(i) = c(i) + 1
  end do
  print *, sum(c)
  e1 = 0
  do i = 1, n - 1
    e2(i) = e1(i) + 1
  end do
  print *, e1(n), fres(a)
  do i = 1, n
    call reset(its(i)); call partial(w, i); a(i) = w(2) + its(i)%b
  end do
  print *, sum(a)
  do i = 1, n
    str(i:i) = achar(65 + mod(i, 5))
  end do
  print *, str(1:9)
  ds = str; k = 0
  do i = 1, len(ds)
    if (ds(i:i) == 'B') k = k + 1
  end do
  do i = 1, len(str)
    if (str(i:i) == 'C') k = k + 1
  end do
  print *, k
  call inc(a); a = a + 1; gs = 0; b = noisy(a); print *, sum(b)
  do i = 1, n
    call random_number(x); r(i) = 1
  end do
  its = item(3, 4); its%a = its%b + a; its(2:) = its(:n - 1); print *, sum(its%a)
  k = 2
  do i = 1, n/2
    a(k*i) = i; k = 2
  end do
  k = 0
  do i = 1, n
    a(k*i + 1) = i
  end do
  print *, a(1)
end

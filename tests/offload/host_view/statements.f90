! Every way in which a host statement can come at an array that the device has changed.
module data
  implicit none
  integer, parameter :: n = 100
  integer :: g(n), cnt = 0
  integer, allocatable :: al(:)
  type pair
    integer :: v(n)
  contains
    procedure :: total
  end type
  type fin
    integer :: k = 0
  contains
    final :: done
  end type
  type box
    integer :: k
  end type
  interface operator(+)
    module procedure addb
  end interface
  interface assignment(=)
    module procedure setb
  end interface
  interface write(formatted)
    module procedure wb
  end interface
contains
  integer function total(p)
    class(pair), intent(in) :: p
    total = sum(p%v)
  end function
  subroutine done(f)
    type(fin), intent(inout) :: f
    print *, 'final', g(3)
  end subroutine
  subroutine wb(b, u, t, v, ios, msg)
    class(box), intent(in) :: b
    integer, intent(in) :: u, v(:)
    character(*), intent(in) :: t
    integer, intent(out) :: ios
    character(*), intent(inout) :: msg
    write(u, '(i5)', iostat=ios) g(b%k)
  end subroutine
  integer function addb(a, k)
    type(box), intent(in) :: a
    integer, intent(in) :: k
    addb = g(a%k + k)
  end function
  subroutine setb(a, k)
    type(box), intent(out) :: a
    integer, intent(in) :: k
    a%k = g(k)
  end subroutine
  subroutine bump(k)
    integer, intent(in) :: k
    integer :: i
    do i = 1, n
      g(i) = i*k
    end do
  end subroutine
  function ramp(k) result(r)
    integer, intent(in) :: k
    integer :: r(n), i
    do i = 1, n
      r(i) = i + k
    end do
  end function
  function aramp(k) result(r)
    integer, intent(in) :: k
    integer, allocatable :: r(:)
    integer :: i
    allocate(r(n))
    do i = 1, n
      r(i) = i + k
    end do
    if (k > 3) return
    r = r*2
  end function
  pure function pf(x) result(r)
    integer, intent(in) :: x(:)
    integer :: r(size(x))
    r = x + 1
  end function
  recursive subroutine mg(u, m)
    integer, intent(in) :: m
    integer, intent(inout) :: u(m)
    integer :: c(m/2), i
    if (m < 16) return
    do i = 1, m/2
      c(i) = u(2*i) + u(2*i - 1)
    end do
    call mg(c, m/2)
    do i = 1, m/2
      u(2*i) = u(2*i) + mod(c(i), 7)
    end do
  end subroutine
  subroutine saved(k)
    integer, intent(in) :: k
    integer, save :: acc(n) = 0
    integer :: i
    do i = 1, n
      acc(i) = acc(i) + k
    end do
    if (k == 3) print *, 'saved', acc(1)
  end subroutine
  subroutine withfin
    type(fin) :: f
    call bump(5)
    block
      type(fin) :: h
      h%k = 1
      call bump(6)
    end block
    call bump(7)
  end subroutine
  subroutine grow(x)
    integer, allocatable, intent(out) :: x(:)
    integer :: i
    allocate(x(n))
    x(:) = 4
  end subroutine
  subroutine sized(x)
    integer :: x(g(2))
    x = 9
  end subroutine
  subroutine apply(f)
    interface
      subroutine f(k)
        integer, intent(in) :: k
      end subroutine
    end interface
    g = 1
    call f(2)
    g = g + 1
  end subroutine
  subroutine show(k)
    integer, intent(in) :: k
    print *, 'show', g(k)
    g(1) = 50
  end subroutine
  subroutine scal(x, y)
    integer, intent(inout) :: x
    integer, intent(inout) :: y(:)
    y = y + x
    x = x + 1
  end subroutine
  subroutine hostvar
    integer :: w(n), i
    w = 1
    call inner
    call rd
    call inner
    print *, w(1)
  contains
    subroutine inner
      do i = 1, n
        w(i) = w(i) + i
      end do
    end subroutine
    subroutine rd
      w(1) = w(2) + i
    end subroutine
  end subroutine
end module
program statements
  use data
  use iso_c_binding
  implicit none
  integer :: a(n), b(n), i, k, sf, m2(n, 3), j
  integer, target :: t(n)
  integer, pointer :: q(:), ps, r2(:, :)
  type(box) :: bx
  type(pair) :: pr
  type(fin), allocatable :: fa
  class(pair), allocatable :: cp
  character(40) :: buf
  character(4) :: names(n)
  complex :: z(n)
  type(c_ptr) :: cptr
  procedure(show), pointer :: pp
  namelist /nl/ b
  sf(k) = a(k) + 1
  bx%k = 2
  call bump(2); print *, bx + 1
  call bump(3); bx = 2; print *, bx%k
  call bump(4); print *, bx
  call withfin
  allocate(fa); call bump(8); deallocate(fa)
  a = ramp(1) + aramp(2); b = aramp(5); print *, a(2), b(2)
  a = a + 1; a = pf(a); a = a + 1; print *, sf(3)
  call mg(a, n); print *, sum(a)
  do k = 1, 3
    call saved(k)
  end do
  do k = 1, 3
    call grow(al); al = al + k
  end do
  al = [al, 1]; al = al + 1; print *, al(1), size(al)
  call bump(4); a = 0; call sized(a); print *, a(8:9)
  call apply(show); print *, g(1:2)
  pp => show; g = 3; call pp(1); g = g + 1; print *, g(1)
  a = 2; b = 1; call scal(a(1), b); a = a + b; print *, a(1:2)
  call hostvar
  pr%v = 2; print *, pr%total()
  allocate(cp); cp%v = 3; print *, cp%total()
  b = 1; buf = '&nl b(2)=5 /'; read(buf, nl); b = b + 1; print *, b(1:2)
  b = 1; buf = '7 8'; read(buf, *) (b(i), i = 1, 2); b = b + 1; print *, b(1:3)
  ps => t(3); t = 4; print *, ps; ps = 6; t = t + ps; print *, t(2:4)
  cptr = c_loc(t); t = 1; call c_f_pointer(cptr, q, [n]); q(1) = 7; t = t + 1; print *, q(1:2)
  r2(1:10, 1:10) => t; r2 = 5; t = t + 1; print *, r2(2, 2)
  q => t(n:1:-1); t = [(i, i = 1, n)]; t = t + 0; t = q; print *, t(1), t(n)
  z = (1, 2); z%re = 3; z = z*2; print *, z(1)%im, z(2)%re
  do i = 1, n
    names(i) = achar(65 + mod(i, 26))
  end do
  print *, names(3)(1:1)
  a = 2; k = 0
  do while (a(1) < 9)
    a = a + 1; k = k + 1
  end do
  select case (a(2))
  case (9); print *, 'nine', k
  case default; print *, 'other'
  end select
  a = 3
  do 10 k = 1, a(1)
    a = a + 1
10 if (sum(a) > 450) b(k) = maxval(a)
  print *, b(1:3)
  a = 5
  block
    integer :: loc(a(1)*20)
    loc = 2
    print *, size(loc), sum(loc)
  end block
  k = 0
20 a = a + 1
  k = k + 1
  if (a(4) < 9) goto 20
  print *, k
  m2 = 1
  do j = 1, 3
    call scal(k, m2(:, j))
    call scal(k, m2(1:n:2, j))
  end do
  print *, sum(m2, 1)
  a = 70; allocate(al(a(3)), source=1, stat=k); deallocate(al); a = a + 1; allocate(al(a(3))); print *, size(al)
  a = 1; call random_seed(size=a(2)); a(2) = 0; call system_clock(count_max=a(3)); a = a/2; print *, a(3)
  a = 1; call mvbits(7, 0, 2, a(1), 1); a = a + 1; print *, a(1)
  a = 1; write(buf, '(i3)', iostat=a(2)) a(1); a = a + 1; print *, a(1:2)
  a = 1; inquire(iolength=a(2)) b; a = a + 1; print *, a(1:2)
  a = 2
  if (k == 12345) then
    print *, 'no'
  else if (a(1) == 2) then
    print *, 'yes'
  end if
  a = 4; b = 0
  where (a > 3) b = cshift(a, 1)
  b = b + 1; print *, b(1), transfer(b(1:2), 1_8), maxloc(a + b)
  a = 7
end

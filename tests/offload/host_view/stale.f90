! The host sees what the device wrote, and the reverse, through whole structures, pointers and associate names.
module stale_m
  implicit none
  integer, parameter :: n = 100
  type grid
    integer :: k
    integer :: v(n)
  end type
  type par
    integer :: c(3), s
  end type
  type blk
    integer, allocatable :: u(:)
  end type
  type pt
    integer :: x, y
  end type
contains
  pure integer function ev(p, i)
    type(par), intent(in) :: p
    integer, intent(in) :: i
    ev = p%c(1) + p%s*i
  end function
  subroutine whole_struct
    type(grid) :: g, h
    integer :: i
    g%k = 1; g%v = 0
    do i = 1, n
      g%v(i) = i
    end do
    h = g
    print *, 'whole', h%v(7)
    h%v(7) = 100
    g = h
    do i = 1, n
      g%v(i) = g%v(i) + 1
    end do
    print *, 'whole2', g%v(7)
  end subroutine
  subroutine params
    type(par) :: p
    integer :: a(n), i, t
    p%c(1) = 1; p%s = 2
    do t = 1, 3
      p%s = p%s + 1
      do i = 1, n
        a(i) = ev(p, i)
      end do
    end do
    print *, 'params', a(5)
  end subroutine
  subroutine assoc
    integer :: a(n, n), idx(n), i
    a = 0; idx(3) = 1
    a(1, 4) = 9
    do i = 1, n
      idx(i) = i + 1
    end do
    associate (c => a(:, idx(3)))
      print *, 'assoc', c(1)
    end associate
  end subroutine
  subroutine blocks
    type(blk) :: b(4)
    integer :: idx(n), i
    do i = 1, 4
      allocate(b(i)%u(n), source=i)
    end do
    idx(2) = 1
    do i = 1, n
      idx(i) = mod(i, 4) + 1
    end do
    do i = 1, n
      b(idx(2))%u(i) = 7
    end do
    print *, 'blocks', (b(i)%u(1), i = 1, 4)
  end subroutine
  subroutine poke(x)
    integer, target :: x(:)
    integer, pointer :: p
    p => x(3)
    p = 55
  end subroutine
  subroutine viaptr
    integer :: a(n), i
    do i = 1, n
      a(i) = i
    end do
    call poke(a)
    do i = 1, n
      a(i) = a(i) + 1
    end do
    print *, 'viaptr', a(3)
  end subroutine
  subroutine two(i, r)
    integer, intent(in) :: i
    integer, intent(out) :: r
    r = 2*i
  end subroutine
  subroutine lastv
    integer :: a(n), i, k, r, q
    complex :: z
    type(pt) :: w
    logical :: found
    character(4) :: c
    k = -1; r = -1; q = -1; found = .false.
    do i = 1, n
      a(i) = 0
      do k = 1, mod(i, 7)
        a(i) = a(i) + k
      end do
    end do
    print *, 'last k', k, i
    do i = n, 1, -3
      call two(i, r)
      a(i) = r
    end do
    print *, 'last r', r, i
    do i = 1, n
      if (a(i) > 30) q = i
      if (a(i) == 8) found = .true.
    end do
    print *, 'last q', q, found
    do i = 1, n
      z%re = i
      z%im = 1
      a(i) = int(abs(z))
    end do
    print *, 'last z', z
    do i = 1, n
      w%x = i
      w%y = 2*i
      a(i) = w%x + w%y
    end do
    print *, 'last w', w
    do i = 1, n
      a(i) = sum([(k, k = 1, 3)])
    end do
    print *, 'last k2', k
  end subroutine
  integer function nextr(s)
    integer :: s
    s = mod(s*17 + 3, 1001)
    nextr = s
  end function
  subroutine between
    integer :: seed(n), a(n, n), i, j, t
    seed = [(i, i = 1, n)]
    do j = 1, n
      t = nextr(seed(j))
      do i = 1, n
        a(i, j) = t + i
      end do
    end do
    print *, 'between', sum(a), sum(seed)
  end subroutine
  subroutine scalias
    integer :: a(n), i, s
    s = 0
    associate (x => s)
      do i = 1, n
        s = i
        a(i) = x
      end do
      print *, 'scalias', a(4), x
      do i = 1, n
        s = 2*i
        a(i) = s
      end do
      print *, 'scalias', a(4), x
    end associate
  end subroutine
  subroutine structs
    type(pt) :: p(n), o
    type(grid) :: g
    integer :: i
    do i = 1, n
      p(i)%x = i; p(i)%y = 0
    end do
    p%y = p%x + 1
    o = p(4)
    print *, 'structs', o
    g%k = 3
    call fill(g)
    g%k = 4
    call fill(g)
    call show(g)
    write(*, '(a,200i4)') 'io', g
  end subroutine
  subroutine fill(g)
    type(grid), intent(inout) :: g
    integer :: i
    do i = 1, n
      g%v(i) = g%k*i
    end do
  end subroutine
  subroutine show(g)
    type(grid), intent(in) :: g
    print *, 'show', g%v(2)
  end subroutine
end module
program stale
  use stale_m
  call whole_struct; call params; call assoc; call blocks; call viaptr; call lastv; call between; call scalias; call structs
end

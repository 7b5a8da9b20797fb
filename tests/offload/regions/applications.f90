! Attached components, declared module data, routines, swapped arrays, scalars on the device and private arrays.
module fields
  implicit none
  integer, parameter :: n = 40
  type state
    integer :: nx
    real(8) :: dt
    real(8), allocatable :: u(:,:), v(:)
    real(8), pointer :: p(:) => null()
  end type
  type world
    type(state) :: s
    type(state), allocatable :: blocks(:)
  end type
  real(8) :: coef(3), gam
  real(8), allocatable :: tab(:)
  type(state) :: glob
  !$acc declare create(coef, gam, tab)
  integer :: lut(4) = [1, 2, 3, 4]
  !$acc declare copyin(lut)
contains
  real(8) function eos(x, k)
    !$acc routine seq
    real(8), intent(in) :: x
    integer, intent(in) :: k
    eos = gam*x + coef(2) + tab(k) + lut(3)
  end function
  subroutine colsum(a, m, r)
    !$acc routine vector
    integer, intent(in) :: m
    real(8), intent(in) :: a(m)
    real(8), intent(out) :: r
    integer :: i
    real(8) :: t
    t = 0
    !$acc loop vector reduction(+:t)
    do i = 1, m
      t = t + a(i)
    end do
    r = t
  end subroutine
  subroutine gangs(a)
    !$acc routine gang
    real(8) :: a(n)
    integer :: i
    !$acc loop gang
    do i = 1, n
      a(i) = a(i) + 1
    end do
  end subroutine
  subroutine deep
    type(world) :: w
    integer :: i, j, b
    allocate(w%s%u(n, n), w%s%v(0:n), w%blocks(3))
    w%s%u = 1; w%s%v = 2; w%s%dt = 0.5; w%s%nx = n
    do b = 1, 3
      allocate(w%blocks(b)%v(n*b)); w%blocks(b)%v = b; w%blocks(b)%nx = n*b
    end do
    !$acc enter data copyin(w)
    !$acc enter data copyin(w%s%u, w%s%v, w%blocks)
    do b = 1, 3
      !$acc enter data copyin(w%blocks(b)%v)
    end do
    !$acc parallel loop collapse(2) present(w)
    do j = 1, w%s%nx
      do i = 1, w%s%nx
        w%s%u(i, j) = w%s%u(i, j) + w%s%dt*w%s%v(i - 1)
      end do
    end do
    w%s%dt = 4
    !$acc update device(w%s%dt)
    !$acc parallel loop gang default(present)
    do b = 1, 3
      !$acc loop vector
      do i = 1, w%blocks(b)%nx
        w%blocks(b)%v(i) = w%blocks(b)%v(i)*w%s%dt + size(w%blocks(b)%v)
      end do
    end do
    do b = 1, 3
      !$acc exit data copyout(w%blocks(b)%v)
    end do
    !$acc exit data copyout(w%s%u) delete(w%s%v, w%blocks)
    !$acc exit data delete(w)
    print *, 'deep', sum(w%s%u), sum(w%blocks(3)%v)
  end subroutine
  subroutine moddata
    real(8) :: a(n), c(n, n), r(n)
    integer :: i, j
    allocate(tab(n)); tab = [(i, i = 1, n)]; coef = 2; gam = 3
    !$acc update device(tab, coef, gam)
    !$acc parallel loop copyout(a)
    do i = 1, n
      a(i) = eos(dble(i), i)
    end do
    c = 2
    !$acc parallel loop gang
    do j = 1, n
      call colsum(c(:, j), n, r(j))
    end do
    !$acc parallel num_gangs(4)
    call gangs(r)
    !$acc end parallel
    !$acc serial
    gam = gam + 1
    !$acc end serial
    !$acc update host(gam)
    print *, 'mod', sum(a), sum(r), gam
    deallocate(tab); allocate(tab(2*n)); tab = 5
    !$acc update device(tab)
    !$acc kernels
    do i = 1, n
      a(i) = eos(1d0, n + i)
    end do
    !$acc end kernels
    print *, 'mod2', sum(a)
  end subroutine
  subroutine swap
    real(8), pointer :: p(:), q(:), t(:)
    real(8), allocatable :: x(:), y(:), z(:)
    integer :: i, s
    allocate(p(n), q(n), x(n), y(n)); p = 1; q = 0; x = 1; y = 0
    !$acc data copy(p, q, x, y)
    do s = 1, 4
      !$acc parallel loop async
      do i = 1, n
        q(i) = p(n + 1 - i) + i
        y(i) = x(i) + 1
      end do
      t => p; p => q; q => t
      call move_alloc(x, z); call move_alloc(y, x); call move_alloc(z, y)
    end do
    !$acc wait
    !$acc end data
    print *, 'swap', sum(p), sum(q), sum(x)
  end subroutine
  subroutine scal
    real(8) :: a(n), s, e, m(n, n), rs(n)
    integer :: i, j, it, cnt, k
    logical :: flag
    a = 1; flag = .false.; m = 1
    !$acc data copy(a) create(s) copyin(m)
    do it = 1, 2
      !$acc serial present(s)
      s = 0
      !$acc end serial
      !$acc parallel loop reduction(+:s) present(s)
      do i = 1, n
        s = s + a(i)
      end do
      !$acc parallel loop
      do i = 1, n
        a(i) = a(i) + s
      end do
    end do
    !$acc kernels
    e = sum(a)
    a = a/e
    e = maxval(m) + e
    where (m > 0) m = 3
    forall (i = 1:n) rs(i) = m(i, i)
    !$acc end kernels
    !$acc end data
    print *, 'scal', nint(100*sum(a)), e, sum(rs)
    !$acc parallel loop copy(flag)
    do i = 1, n
      if (i == 7) flag = .true.
    end do
    print *, flag
    cnt = 0
    !$acc parallel loop copy(cnt) private(k)
    do i = n, 1, -3
      !$acc atomic capture
      cnt = cnt + 1
      k = cnt
      !$acc end atomic
      rs(k) = 1
    end do
    print *, cnt, sum(rs)
    e = 0
    !$acc parallel
    !$acc loop gang reduction(+:e)
    do j = 1, n
      !$acc loop vector reduction(+:e)
      do i = 1, j
        e = e + 1
      end do
    end do
    !$acc end parallel
    print *, e
    e = 0
    !$acc parallel loop
    do i = 1, n
      e = max(e, dble(i))
    end do
    print *, e
    e = 0
    !$acc parallel reduction(+:e)
    !$acc loop
    do i = 1, n
      e = e + 1
    end do
    !$acc loop
    do i = 1, n
      e = e + 2
    end do
    !$acc end parallel
    print *, e
    e = 0
    !$acc parallel copy(e)
    !$acc loop reduction(+:e)
    do i = 1, n
      e = e + 1
    end do
    !$acc end parallel
    print *, e
  end subroutine
  subroutine priv(m, x)
    integer, intent(in) :: m
    real(8) :: x(m, *)
    real(8) :: tmp(m), h(5)
    real(8), allocatable :: w(:)
    integer :: i, j
    allocate(w(m))
    !$acc parallel loop gang private(tmp, w) copy(x(:, 1:n))
    do j = 1, n
      !$acc loop vector
      do i = 1, m
        tmp(i) = x(i, j) + j
        w(i) = 2
      end do
      !$acc loop vector
      do i = 1, m
        x(i, j) = tmp(m + 1 - i)*w(i)
      end do
    end do
    h = 0
    !$acc parallel loop reduction(+:h) copyin(x(:, :n)) tile(4, 4)
    do j = 1, n
      do i = 1, m
        h(mod(i, 5) + 1) = h(mod(i, 5) + 1) + x(i, j)
      end do
    end do
    print *, 'priv', h
    !$acc kernels
    do j = 1, n
      do i = 1, m
        x(i, j) = x(i, j) + 1
      end do
    end do
    !$acc end kernels
  end subroutine
  subroutine halo
    real(8) :: a(0:n+1, 0:n+1)
    integer :: i, j
    a = 0
    !$acc data copy(a)
    !$acc kernels
    a(1:n, 1:n) = 3
    !$acc end kernels
    !$acc update host(a(1, 1:n), a(n, :)) async(2)
    !$acc wait(2)
    a(0, 1:n) = a(n, 1:n); a(n + 1, 1:n) = a(1, 1:n)
    !$acc update device(a(0:n+1:n+1, 1:n))
    !$acc kernels
    !$acc loop independent
    do j = 1, n
      !$acc loop independent
      do i = 1, n, 2
        a(i, j) = a(i - 1, j) + a(i + 1, j)
      end do
    end do
    !$acc end kernels
    !$acc end data
    print *, 'halo', sum(a)
  end subroutine
end module
program applications
  use fields
  real(8) :: x(10, n)
  call deep; call moddata; call swap; call scal; call halo
  x = 1
  call priv(10, x)
  print *, sum(x)
end

! Objects that move themselves, declared module objects, early returns, and loops at three levels.
module levels_m
  implicit none
  integer, parameter :: n = 64
  type vec
    real :: x(3)
  end type
  type field
    integer :: n
    real, allocatable :: d(:)
    real, pointer :: p(:, :)
  contains
    procedure :: init, scale, fini
  end type
  type(field), allocatable :: fs(:)
  type(field) :: gf
  !$acc declare create(gf)
  real, pointer :: mp(:)
  !$acc declare create(mp)
  real :: res(n)
  !$acc declare device_resident(res)
contains
  subroutine init(this, k)
    class(field), intent(inout) :: this
    integer, intent(in) :: k
    this%n = k
    allocate(this%d(-1:k), this%p(2, k)); this%d = 1; this%p = 2
    !$acc enter data copyin(this) copyin(this%d, this%p)
  end subroutine
  subroutine scale(this, f)
    class(field), intent(inout) :: this
    real, intent(in) :: f
    integer :: i
    !$acc parallel loop present(this, this%d, this%p) async(1)
    do i = 1, this%n
      this%d(i) = this%d(i)*f + this%p(2, i)
    end do
  end subroutine
  subroutine fini(this)
    class(field), intent(inout) :: this
    !$acc wait
    !$acc exit data copyout(this%d) delete(this%p, this)
  end subroutine
  real function getg(i)
    !$acc routine seq
    integer, value :: i
    getg = gf%d(i) + gf%n + mp(i)
  end function
  subroutine early(a, k)
    real :: a(:)
    integer :: k, i
    real :: tmp(size(a))
    !$acc declare create(tmp)
    !$acc parallel loop
    do i = 1, size(a)
      tmp(i) = a(i)
    end do
    if (k == 1) return
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = tmp(size(a) + 1 - i)
    end do
  end subroutine
  subroutine leave(a)
    real :: a(:)
    integer :: i, it
    !$acc data copy(a)
    do it = 1, 5
      !$acc kernels
      a = a + 1
      !$acc end kernels
      if (it == 3) exit
    end do
    !$acc end data
  end subroutine
  subroutine seqassoc(m, x)
    integer :: m, i
    real :: x(m)
    !$acc parallel loop present(x)
    do i = 1, m
      x(i) = -1
    end do
  end subroutine
end module
program levels
  use levels_m
  implicit none
  real :: a(n), b(n, n), s, t, w(3), mx
  real, target :: tg(n)
  real, pointer :: q(:)
  type(vec) :: v(n), v0
  integer :: i, j, k, idx(n), imax
  logical :: ok
  allocate(fs(2))
  do k = 1, 2
    call fs(k)%init(n*k); call fs(k)%scale(3.0); call fs(k)%fini()
  end do
  print *, sum(fs(2)%d)
  allocate(gf%d(n), mp(n)); gf%d = 2; gf%n = 3; mp = 4
  !$acc update device(gf%n, mp)
  !$acc enter data copyin(gf%d)
  !$acc parallel loop
  do i = 1, n
    res(i) = getg(i)
  end do
  !$acc parallel loop copyout(a)
  do i = 1, n
    a(i) = res(i) + i
  end do
  call early(a, 1); call early(a, 2); call leave(a); print *, a(1), a(n)
  b = 0
  !$acc data copy(b)
  call seqassoc(n, b(1, 3)); call seqassoc(n, b(:, 5))
  !$acc end data
  print *, sum(b)
  tg = 1
  !$acc data copy(tg)
  q => tg(11:20)
  !$acc parallel loop present(q)
  do i = 1, 10
    q(i) = 5
  end do
  !$acc end data
  print *, sum(tg)
  v0%x = 1
  !$acc parallel loop firstprivate(v0) private(w) copyout(v)
  do i = 1, n
    w = v0%x*i
    v(i)%x = w
  end do
  print *, sum(v%x(2))
  !$acc parallel loop gang private(s)
  do j = 1, n
    s = 0
    !$acc loop worker reduction(+:s)
    do k = 1, 9
      t = 0
      !$acc loop vector reduction(+:t)
      do i = 1, n
        t = t + i
      end do
      s = s + t
    end do
    !$acc loop vector
    do i = 1, n
      b(i, j) = s + j
    end do
    a(j) = b(3, j)
  end do
  print *, sum(a)
  !$acc parallel loop gang
  do j = 1, n
    do k = 2, 10
      !$acc loop vector
      do i = 1, n
        b(i, j) = b(i, j) + k
      end do
      b(1, j) = b(n, j)
    end do
  end do
  print *, sum(b(1, :))
  mx = 0; ok = .true.; imax = 0
  !$acc kernels
  !$acc loop reduction(max:mx) reduction(.and.:ok)
  do i = 1, n
    mx = max(mx, a(i)); ok = ok .and. a(i) > 0
  end do
  !$acc loop independent
  do i = 1, n
    if (a(i) == mx) imax = i
  end do
  !$acc end kernels
  print *, mx, ok, imax
  idx = [(mod(i, 4) + 1, i = 1, n)]; a = 0
  !$acc kernels
  do i = 1, n
    !$acc atomic
    a(idx(i)) = a(idx(i)) + 1
  end do
  do i = 1, n
    a(idx(i)) = a(idx(i)) + 1
  end do
  !$acc end kernels
  print *, a(1:2)
  t = 2
  !$acc parallel firstprivate(t)
  t = t*2
  !$acc loop
  do i = 1, n
    a(i) = t
  end do
  !$acc end parallel
  print *, a(3)
  s = 0
  !$acc parallel loop collapse(2) reduction(+:s)
  do j = 1, n
    do i = j, n
      s = s + 1
    end do
  end do
  print *, s
  s = 0
  !$acc parallel loop gang reduction(+:s)
  do j = 1, n
    !$acc loop vector reduction(+:s)
    do i = 1, n
      s = s + 1
    end do
    s = s + 100
  end do
  print *, s
  !$acc parallel loop
  do j = 1, n
    b(:, j) = j
    a(j) = sum(b(:, j))
  end do
  print *, sum(a)
  !$acc serial loop
  do i = 2, n
    a(i) = a(i - 1) + 1
  end do
  print *, a(n)
  s = 0
  !$acc parallel loop async(3) reduction(+:s)
  do i = 1, n
    s = s + 1
  end do
  !$acc wait(3)
  print *, s
end

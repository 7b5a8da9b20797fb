! Objects with bound procedures and with allocatable or pointer components, which the host changes between loops.
module objects_m
  implicit none
  integer, parameter :: n = 100
  type base
    integer :: k = 2
    integer, allocatable :: u(:)
  contains
    procedure :: f, run
    procedure, non_overridable :: h
  end type
  type, extends(base) :: child
    integer :: extra = 7
  contains
    procedure :: f => g
  end type
  type node
    integer, pointer :: p(:)
    integer :: w(4)
  end type
contains
  pure integer function f(this, i)
    class(base), intent(in) :: this
    integer, intent(in) :: i
    f = this%k*i
  end function
  pure integer function h(this, i)
    class(base), intent(in) :: this
    integer, intent(in) :: i
    h = this%k*i + 1
  end function
  pure integer function g(this, i)
    class(child), intent(in) :: this
    integer, intent(in) :: i
    g = this%extra*i
  end function
  pure integer function viaf(b, i)
    class(base), intent(in) :: b
    integer, intent(in) :: i
    viaf = b%f(i)
  end function
  pure integer function at(b, i)
    type(node), intent(in) :: b
    integer, intent(in) :: i
    at = b%p(i) + b%w(1)
  end function
  subroutine run(this)
    class(base), intent(inout) :: this
    integer :: i
    do concurrent (i = 1:n)
      this%u(i) = this%f(i)
    end do
    print *, sum(this%u)
    do concurrent (i = 1:n)
      this%u(i) = viaf(this, i)
    end do
    print *, sum(this%u)
    do i = 1, n
      this%u(i) = this%h(i)
    end do
    print *, sum(this%u)
    this%k = 5
    do i = 1, n
      this%u(i) = h(this, i)
    end do
    print *, sum(this%u)
  end subroutine
end module
program objects
  use objects_m
  type(child) :: c
  type(base) :: b, bs(3)
  type(node) :: nd
  integer, allocatable, target :: x(:), y(:)
  integer, target :: s1(n), s2(n)
  integer, pointer :: q(:)
  integer :: a(n), i, j
  allocate(c%u(n), b%u(n))
  call c%run()
  call b%run()
  do j = 1, 2
    b%k = j
    do i = 1, n
      a(i) = b%f(i)
    end do
  end do
  print *, sum(a)
  allocate(x(n), source=1); allocate(y(n), source=2)
  nd%p => x; nd%w = 0
  do j = 1, 2
    do concurrent (i = 1:n)
      a(i) = at(nd, i)
    end do
    nd%p => y
  end do
  print *, sum(a)
  do j = 1, 3
    allocate(bs(j)%u(n))
  end do
  do concurrent (j = 1:3, i = 1:n)
    bs(j)%u(i) = i + j
  end do
  print *, sum(bs(2)%u)
  q => s2
  do i = 1, n
    s1(i) = i
  end do
  do j = 1, 2
    q => s1
    q(j) = -5
    if (j > 3) print *, j
  end do
  do i = 1, n
    s2(i) = s1(i)
  end do
  print *, s2(1:3)
end

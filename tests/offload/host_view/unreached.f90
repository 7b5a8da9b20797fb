! A loop may name objects that it never gets to: absent, unallocated, null or out of bounds.
module unreached_m
  implicit none
  integer, parameter :: n = 100
  type f
    integer :: pad(10)
    integer :: k
    integer, allocatable :: u(:)
  end type
contains
  subroutine opt(a, o, w, s)
    integer :: a(:)
    type(f), optional :: o
    integer, optional :: w(:), s
    integer :: i
    do i = 1, size(a)
      a(i) = i
      if (present(w)) a(i) = a(i)*w(i)
      if (present(s)) a(i) = a(i)*s
    end do
    print *, sum(a)
    do i = 1, size(a)
      if (present(o)) a(i) = a(i) + o%u(i) + o%k
    end do
    print *, sum(a)
  end subroutine
end module
program unreached
  use unreached_m
  type(f), pointer :: q => null()
  type(f), allocatable :: al, bs(:)
  integer, allocatable :: un(:)
  integer :: a(n), i, k
  logical :: use_it
  use_it = command_argument_count() > 5
  k = 0
  call opt(a)
  do i = 1, n
    if (allocated(un)) a(i) = un(i)
    if (use_it) a(i) = q%u(i) + q%k
  end do
  print *, sum(a)
  do i = 1, n
    if (use_it) a(i) = al%k
  end do
  print *, sum(a)
  do i = 1, n
    if (k > 0) a(i) = bs(k)%u(i)
  end do
  print *, sum(a)
  do i = 1, k
    a(i) = q%u(i)
  end do
  print *, sum(a)
end

! Optional, pointer and allocatable scalars that a loop tests before it uses them.
module optional_m
  type stats
    integer :: total = 0
  end type
contains
  subroutine work(a, total, last, st)
    integer :: a(:), i
    integer, optional :: total, last
    type(stats), pointer :: st
    do i = 1, size(a)
      a(i) = i
      if (present(total)) total = total + i
    end do
    do i = 1, size(a)
      a(i) = a(i) + 1
      if (present(last)) last = i
      if (.not. present(last)) a(i) = a(i) + 1
    end do
    do i = 1, size(a)
      a(i) = a(i) + 1
      if (size(a) == 99) st%total = st%total + a(i)
    end do
    do i = 1, size(a)
      if (associated(st)) a(i) = a(i) + st%total
    end do
    do concurrent (i = 1:size(a))
      a(i) = a(i) + 1
      if (present(total) .and. i == 3) total = total + 1
    end do
  end subroutine
  subroutine flags(a, p, q, al, w)
    integer :: a(:), i
    integer, pointer :: p, q(:)
    integer, allocatable :: al
    integer, optional :: w(:)
    do i = 1, size(a)
      if (associated(p)) a(i) = a(i) + p
    end do
    do i = 1, size(a)
      if (allocated(al)) a(i) = a(i) + al
    end do
    do i = 1, size(a)
      if (associated(q)) a(i) = a(i) + q(i)
    end do
    do i = 1, size(a)
      if (associated(p, p_of())) a(i) = 0
    end do
    do i = 1, size(a)
      a(i) = a(i) + pick(i, w)
    end do
  contains
    function p_of()
      integer, pointer :: p_of
      p_of => null()
    end function
  end subroutine
  pure integer function pick(i, w)
    integer, intent(in) :: i
    integer, intent(in), optional :: w(:)
    pick = 1
    if (present(w)) pick = w(i)
  end function
end module
program absent
  use optional_m
  integer :: a(100), t, l
  type(stats), pointer :: st => null()
  integer, pointer :: p => null(), q(:) => null()
  integer, allocatable :: al
  call work(a, st=st); print *, sum(a)
  t = 0; allocate(st); st%total = 2
  call work(a, t, l, st); print *, sum(a), t, l
  call flags(a, p, q, al); print *, sum(a)
  allocate(p, al, source=2); allocate(q(100), source=3)
  call flags(a, p, q, al, q); print *, sum(a)
end

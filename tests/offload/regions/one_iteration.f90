! Scalars and structures that a single iteration sets.
program one_iteration
  type state
    logical :: bad = .false.
    integer :: first = 0, k
  end type
  type pt
    integer :: x, y
  end type
  type(state) :: s
  type(pt) :: w, best
  character(3) :: tag
  integer :: a(100), b(100), i, t, x, two(2)
  a = [(i, i = 1, 100)]; b = 0; x = 3; t = -1; s%k = 2; best = pt(0, 0); tag = 'no'; two = 0
  do concurrent (i = 1:100)
    if (i == 7) x = 2*x + 1
    if (i == 9) then
      t = a(i); b(i) = t
    end if
    if (a(i) == 50) s%bad = .true.
    if (i == 1) s%first = a(i)*s%k
  end do
  print *, x, t, s
  do concurrent (i = 1:100)
    if (i == 4) best = pt(i, a(i))
  end do
  print *, best
  do concurrent (i = 1:100)
    if (i == 4) tag = 'yes'
    if (i == 5) two(2) = i
  end do
  print *, tag, two
  do concurrent (i = 1:100)
    w%x = i; w%y = 2*i
    b(i) = w%x + w%y
  end do
  print *, sum(b)
  !$acc kernels
  !$acc loop independent
  do i = 1, 100
    if (i == 7) x = 2*x + 1
    if (i == 8) s%first = 77
  end do
  !$acc end kernels
  print *, x, s
  !$acc parallel loop
  do i = 1, 100
    if (i == 8) s%first = 78
    if (i == 4) best = pt(5, 6)
  end do
  print *, s, best
end

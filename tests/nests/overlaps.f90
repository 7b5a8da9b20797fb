! flags: -acc -stdpar=gpu
! Different names may be the same data. The loop then runs in order.
program overlaps
  implicit none
  integer, parameter :: n = 5000
  integer, target :: a(0:n)
  integer :: work(4), same(4), got(n), i
  equivalence (work, same)
  a = 0
  call add_one(a(1:), a(:n - 1))
  if (any(a /= [(i, i = 0, n)])) error stop 1
  do concurrent (i = 1:n)
    work = i
    got(i) = sum(same)
  end do
  if (any(got /= [(4 * i, i = 1, n)])) error stop 2
  print *, 'PASS'
contains
  subroutine add_one(to, from)
    integer, target :: to(:), from(:)
    integer :: i
    !$acc kernels
    do i = 1, size(to)
      to(i) = from(i) + 1
    end do
    !$acc end kernels
  end subroutine
end program

! A reduction of an element that the loop spells otherwise, and a maximum of an array that is written as a test.
! flags: -acc -gpu=nomanaged
program element_reduction
  implicit none
  integer, parameter :: n = 2000000
  integer :: y(4), most(2), i, j, k
  integer(2) :: small(2)

  y = 0
  k = 2
  !$acc parallel loop reduction(+:y(k)) private(j)
  do i = 1, n
    j = 2
    y(j) = y(j) + 1
  end do
  if (any(y /= [0, n, 0, 0])) error stop 'another subscript'

  !$acc parallel loop reduction(+:y(k))
  do i = 1, n
    y(k) = y(k) + 1
    y(2) = y(2) + 1
  end do
  if (any(y /= [0, 3 * n, 0, 0])) error stop 'both spellings'

  small = 0
  !$acc parallel loop reduction(+:small(k))
  do i = 1, 1000
    small(k) = small(2) + 1_2
  end do
  if (any(small /= [0, 1000])) error stop 'read as another element'

  most = 0
  !$acc parallel loop reduction(max:most) private(j)
  do i = 1, n
    j = 1 + mod(i, 2)
    if (i > most(j)) most(j) = i
  end do
  if (any(most /= [n, n - 1])) error stop 'a guarded maximum'
  print '(a)', 'PASS'
end program

! A scalar that is private to an inner loop is another variable than the one outside it.
! flags: -acc
program main
  implicit none
  integer :: t, i, j, a(40, 3), after(3)
  !$acc serial
  t = 7
  !$acc loop private(t)
  do i = 1, 40
    t = i
    a(i, 1) = t
  end do
  after(1) = t
  !$acc end serial
  if (after(1) /= 7 .or. sum(a(:, 1)) /= 820) error stop 'serial'

  !$acc parallel loop gang private(t)
  do j = 1, 3
    t = -j
    !$acc loop vector private(t)
    do i = 1, 40
      t = i
      a(i, j) = t
    end do
    after(j) = t
  end do
  if (any(after /= [-1, -2, -3]) .or. sum(a) /= 3 * 820) error stop 'gang'
  print '(a)', 'PASS'
end program

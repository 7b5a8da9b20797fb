! flags: -acc
! A loop uses the one section that it reaches, though others of the array are present by themselves.
program pieces
  implicit none
  integer :: a(300, 3), i
  a = 1
  !$acc enter data copyin(a(:, 1))
  !$acc parallel loop copy(a(:, 2))
  do i = 1, 300
    a(i, 2) = a(i, 2) + 1
  end do
  !$acc parallel loop
  do i = 1, 300
    a(i, 3) = a(i, 3) + 2
  end do
  !$acc exit data delete(a(:, 1))
  if (any(sum(a, 1) /= [300, 600, 900])) error stop 1
  print *, 'PASS'
end program

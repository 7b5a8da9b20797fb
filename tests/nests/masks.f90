! flags: -stdpar=gpu
! The mask of a DO CONCURRENT picks the iterations before any of them runs.
program masks
  implicit none
  integer, parameter :: n = 2000
  integer :: front(0:n + 1), before(0:n + 1), i
  front = merge(1, 0, mod([(i, i = 0, n + 1)], 10) == 0)
  before = front
  do concurrent (i = 1:n, front(i - 1) == 1 .or. front(i + 1) == 1)
    front(i) = 1
  end do
  where (before(:n - 1) == 1 .or. before(2:) == 1) before(1:n) = 1
  if (any(front /= before)) error stop 1
  print *, 'PASS'
end program

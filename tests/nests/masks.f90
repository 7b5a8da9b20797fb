! flags: -stdpar=gpu
! The mask of a DO CONCURRENT picks the iterations before any of them runs.
program masks
  implicit none
  integer, parameter :: n = 2000
  integer :: front(0:n + 1), before(0:n + 1), grid(50, 50), i, j
  front = merge(1, 0, mod([(i, i = 0, n + 1)], 10) == 0)
  before = front
  do concurrent (i = 1:n, front(i - 1) == 1 .or. front(i + 1) == 1)
    front(i) = 1
  end do
  where (before(:n - 1) == 1 .or. before(2:) == 1) before(1:n) = 1
  if (any(front /= before)) error stop 1
  grid = 0
  do concurrent (j = 1:50, grid(1, j) == 0)
    do concurrent (i = 1:50)
      grid(i, j) = 1
    end do
  end do
  if (any(grid /= 1)) error stop 2
  print *, 'PASS'
end program

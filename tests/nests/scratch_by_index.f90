! flags: -stdpar=gpu
! Iterations of a DO CONCURRENT may share an element that each of them sets before it reads it.
program scratch_by_index
  implicit none
  integer, parameter :: n = 20000
  integer :: slot(n), work(1000, 3), got(n), i, k
  slot = [(mod(i, 7) + 1, i = 1, n)]
  do concurrent (i = 1:n)
    work(slot(i), 1) = i
    got(i) = 2 * work(slot(i), 1)
  end do
  if (any(got /= [(2 * i, i = 1, n)])) error stop 1
  do concurrent (i = 1:n)
    do k = 1, 3
      work(slot(i), k) = i + k
    end do
    got(i) = sum(work(slot(i), :))
  end do
  if (any(got /= [(3 * i + 6, i = 1, n)])) error stop 2
  print *, 'PASS'
end program

! flags: -stdpar=gpu -mp
! needs: gfortran-host
! Each thread's loop writes back only what it has stored, though the elements of the threads alternate.
program threads
  implicit none
  integer :: a(4, 5000), row, step, i
  a = 0
  !$omp parallel do num_threads(4) private(step, i)
  do row = 1, 4
    do step = 1, 20
      do concurrent (i = 1:5000)
        a(row, i) = a(row, i) + row
      end do
      a(row, step) = a(row, step) + 1
    end do
  end do
  a(:, :20) = a(:, :20) - 1
  if (any(a /= spread([20, 40, 60, 80], 2, 5000))) error stop 1
  row = 0
  do concurrent (i = 1:5000)
    if (i == 7) row = 2
    a(1, i) = i
  end do
  !$omp parallel private(row)
  row = 5
  !$omp end parallel
  step = row
  if (step /= 2) error stop 2
  print *, 'PASS'
end program

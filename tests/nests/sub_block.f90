! flags: -stdpar=gpu
! The dummy is declared far beyond the end of its argument, so only what the loop reaches may be copied.
program sub_block
  implicit none
  integer, parameter :: lda = 300000
  integer, allocatable :: a(:, :)
  allocate (a(lda, 3), source=1)
  call double(4, 2, a(lda - 3, 2), lda)
  if (any(a(lda - 3:, 2:) /= 2) .or. sum(a) /= 3 * lda + 8) error stop 1
  print *, 'PASS'
contains
  subroutine double(m, n, a, lda)
    integer :: m, n, lda, a(lda, n), i, j
    do concurrent (j = 1:n, i = 1:m)
      a(i, j) = 2 * a(i, j)
    end do
  end subroutine
end program

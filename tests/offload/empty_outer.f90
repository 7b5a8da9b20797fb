! flags: -stdpar=gpu
! The limits of an inner loop are not evaluated unless the outer one runs.
program empty_outer
  implicit none
  integer :: a(3, 30), parts
  a = 0
  do parts = 0, 3, 3
    call mark(parts)
  end do
  if (sum(a) /= 30) error stop 1
  print '(a)', 'PASS'
contains
  subroutine mark(k)
    integer :: k, i, j
    do concurrent (i = 1:k)
      do concurrent (j = 1:30 / k)
        a(i, j) = 1
      end do
    end do
  end subroutine
end program

! flags: -acc -stdpar=gpu
! The limits of an inner loop are not evaluated if no iteration gets to it.
program unreached_limits
  implicit none
  integer :: a(12, 3)
  a = 0
  call mark(a, 0, .true.)
  call mark(a, 0, .false.)
  if (any(a /= 0)) error stop 1
  call mark(a, 2, .true., [2, 5])
  if (sum(a) /= 8 + 12 * 10 + 15 * 100) error stop 2
  print *, 'PASS'
contains
  subroutine mark(a, blocks, is_on, range)
    integer :: a(12, 3), blocks, i, j
    logical :: is_on
    integer, optional :: range(2)
    do concurrent (j = 1:blocks)
      do concurrent (i = range(1):range(2))
        a(i, j) = a(i, j) + 1
      end do
    end do
    !$acc parallel loop gang
    do j = 1, blocks
      !$acc loop vector
      do i = 1, 12 / blocks
        a(i, j) = a(i, j) + 10
      end do
    end do
    do concurrent (j = 1:3, is_on .and. blocks > 0)
      do concurrent (i = 1:range(2))
        a(i, j) = a(i, j) + 100
      end do
    end do
  end subroutine
end program

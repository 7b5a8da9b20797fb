module marking
  implicit none
  integer :: picks(3) = [6, 8, 10]
contains
  subroutine mark(a)
    integer :: a(*), i
    !$acc parallel loop
    do i = 1, 3
      a(picks(i)) = 1
    end do
  end subroutine

  subroutine mark_section(a)
    integer :: a(*)
    !$acc data copy(a(5:10))
    call mark(a)
    !$acc end data
  end subroutine

  subroutine mark_old_style(a, n)
    integer :: a(1), n, i
    !$acc parallel loop copy(a(5:n))
    do i = 1, 3
      a(picks(i)) = 1
    end do
  end subroutine

  subroutine clear_and_mark(a)
    integer :: a(*), i
    !$acc kernels
    do i = 1, 2
      a(i) = 0
    end do
    !$acc loop independent
    do i = 1, 3
      a(picks(i)) = 1
    end do
    !$acc end kernels
  end subroutine
end module

program marks
  use marking
  implicit none
  integer :: columns(10, 4) = 0
  character(20) :: way
  call get_command_argument(1, way)
  !$acc enter data copyin(columns(:, 4))
  if (way == 'after_neighbour') call mark(columns(:, 3))
  if (way == 'after_shorter_loop') call clear_and_mark(columns(:, 3))
  call mark_section(columns(:, 1))
  call mark_old_style(columns(:, 2), 10)
  call mark(columns(:, 4))
  !$acc exit data copyout(columns(:, 4))
  if (sum(columns) /= 9 .or. any(columns(picks, [1, 2, 4]) /= 1)) error stop 'wrong marks'
  print '(a)', 'PASS'
end program

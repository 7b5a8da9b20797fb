module sweep
  integer :: level, visited = 0
contains
  subroutine visit()
    visited = visited + level
  end subroutine
end module

program main
  use sweep, only: depth => level, visit, visited
  integer :: found, i, total
#ifdef _CUDA
  integer, device :: last_d(2)
  last_d = 3
#endif
  block
    levels: do depth = 1, 3
      call visit()
    end do levels
  end block
  if (visited /= 6 .or. depth /= 4) error stop 'in a block'
#ifdef _CUDA
  ! cufc makes a scope of its own around this.
  if (last_d(1) == 3) then
    do depth = 1, last_d(2)
      call visit()
    end do
  end if
  if (visited /= 12) error stop 'under a condition on device data'
#endif
  call search([4, 8, 15, 16])
  if (found /= 3) error stop 'in an associate'
  call add_in_parallel()
  if (total /= 100*5050) error stop 'in a parallel region'
  print '(a)', 'PASS'
contains
  subroutine search(values)
    integer :: values(:)
    associate (n => size(values))
      do 10 i = 1, 1
        do 10 found = 1, n
          if (values(found) == 15) return
10    continue
    end associate
  end subroutine

  subroutine add_in_parallel()
    integer :: j
    total = 0
    !$omp parallel do reduction(+:total) num_threads(4)
    do j = 1, 100
      do i = 1, 100
        total = total + i
      end do
    end do
  end subroutine
end program

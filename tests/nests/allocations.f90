! flags: -stdpar=gpu
! Iterations that allocate, or point pointers, leave on the host what the standard says.
program allocations
  implicit none
  type row
    integer, allocatable :: values(:)
    integer, pointer :: link => null()
  end type
  type(row) :: rows(40)
  integer, target :: targets(40)
  integer :: i
  allocate (rows(1)%values(3))
  do concurrent (i = 1:40)
    rows(i)%values = spread(i, 1, i)
  end do
  do concurrent (i = 1:40)
    rows(i)%link => targets(41 - i)
  end do
  targets = [(i, i = 1, 40)]
  do i = 1, 40
    if (size(rows(i)%values) /= i .or. any(rows(i)%values /= i)) error stop 1
    if (.not. associated(rows(i)%link, targets(41 - i))) error stop 2
  end do
  print *, 'PASS'
end program

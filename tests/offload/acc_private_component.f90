! flags: -acc
! reject: 'work%scratch' cannot be private without the rest of 'work'
program private_component
  type space
    real :: scratch(2), results(8)
  end type
  type(space) :: work, all(8)
  !$acc parallel loop private(work%scratch) ! <- here
  do i = 1, 8
    work%scratch = i
    all(i) = work
  end do
  print *, all
end program

! flags: -acc
! reject: 'work%scratch' cannot be private without the rest of 'work'
program private_component
  type space
    real :: scratch(2), results(8)
  end type
  type(space) :: work
  !$acc parallel loop private(work%scratch) ! <- here
  do i = 1, 8
    work%scratch = i
    work%results(i) = sum(work%scratch)
  end do
  print *, work%results
end program

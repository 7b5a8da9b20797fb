! flags: -acc
! A statement outside the loops of a parallel region runs once for each gang.
program gangs
  implicit none
  integer :: runs, total, a(100), i
  runs = 0
  total = 0
  !$acc parallel num_gangs(7) copy(runs) reduction(+:total)
  !$acc atomic
  runs = runs + 1
  total = total + 2
  !$acc loop gang
  do i = 1, 100
    a(i) = i
  end do
  !$acc end parallel
  if (runs /= 7 .or. total /= 14 .or. sum(a) /= 5050) error stop 1
  print *, 'PASS'
end program

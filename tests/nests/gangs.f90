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
  runs = 0
  a = 0
  !$acc parallel num_gangs(5) copy(runs, a) private(i)
  !$acc atomic capture
  runs = runs + 1
  i = runs
  !$acc end atomic
  a(i) = i
  call count_up(a(100))
  !$acc end parallel
  if (any(a(:6) /= [1, 2, 3, 4, 5, 0]) .or. a(100) /= 30) error stop 2
  print *, 'PASS'
contains
  subroutine count_up(count)
    !$acc routine gang
    integer :: count, k
    !$acc loop gang
    do k = 1, 30
      !$acc atomic
      count = count + 1
    end do
  end subroutine
end program

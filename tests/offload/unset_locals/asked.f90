program asked
  integer :: a(100), i
  do concurrent (i = 1:100)
    a(i) = sometimes(i)
  end do
  if (sum(a(:50)) /= 250) error stop 'wrong in DO CONCURRENT'
  a = 0
  !$acc parallel loop
  do i = 1, 100
    a(i) = sometimes(i)
  end do
  if (sum(a(:50)) /= 250) error stop 'wrong in a region'
  print '(a)', 'PASS'
contains
  pure integer function sometimes(k)
    integer, intent(in) :: k
    if (k > 50) sometimes = k
  end function
end program

subroutine asked(a)
  integer :: a(100), i
  do concurrent (i = 1:100)
    a(i) = sometimes(i)
  end do
  !$acc parallel loop
  do i = 1, 100
    a(i) = sometimes(i)
  end do
contains
  pure integer function sometimes(k)
    integer, intent(in) :: k
    if (k > 50) sometimes = k
  end function
end subroutine

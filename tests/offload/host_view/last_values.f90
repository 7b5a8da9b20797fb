! Values that a loop leaves behind, and that are read in ways that are easy to miss.
program last_values
  implicit none
  integer :: a(100), k, t
  do k = 1, 100
    a(k) = k
  end do
  print *, k, (a(k), k = 1, 2)
  do k = 1, 50
    a(k) = -k
  end do
  print *, (a(k), k = 49, k)
  t = 0
  do k = 1, 100
    if (k > 3) then
      if (k == 50) go to 10
      t = k
    else
      t = -k
10  end if
    a(k) = t
  end do
  print *, a(50)
end program

! DO CONCURRENT over data that also has another name.
! flags: -stdpar=gpu
module aliases_m
contains
  subroutine fill
    real :: a(100), b(100)
    common /c/ a
    equivalence (a, b)
    do concurrent (i = 1:100)
      b(i) = 4
    end do
  end subroutine
end module

program plain_aliases
  use aliases_m
  real :: a(100)
  common /c/ a
  real, target :: s
  real, pointer :: p
  call fill
  if (any(a /= 4)) error stop 1
  p => s
  do k = 1, 2
    s = k
    do concurrent (i = 1:100)
      a(i) = p * i
    end do
    if (a(7) /= 7 * k) error stop 2
  end do
  do concurrent (i = 1:100)
    if (i == 5) p = a(i)
  end do
  if (s /= 10) error stop 3
  print '(a)', 'PASS'
end program

! What one loop of a region has counted atomically is known to the next.
! flags: -acc -gpu=nomanaged
program atomic_counter
  implicit none
  integer :: a(40), b(40), found, i, pass
  a = 0
  b = 0
  !$acc parallel num_gangs(1)
  do pass = 1, 2
    found = 0
    !$acc loop
    do i = 1, 10 * pass
      !$acc atomic
      found = found + 1
    end do
    !$acc loop
    do i = 1, found
      a(i) = a(i) + found
    end do
  end do
  block
    integer :: own
    own = 0
    !$acc loop
    do i = 1, 30
      !$acc atomic
      own = own + 1
    end do
    !$acc loop
    do i = 1, own
      b(i) = own
    end do
  end block
  !$acc end parallel
  if (sum(a) /= 500 .or. sum(b) /= 900) error stop 'wrong'
  print '(a)', 'PASS'
end program

program main
  use physics
  use tallies
  implicit none
  real(8) :: a(5000), b(5000), total
  integer :: i, step
  a = 1
  do step = 1, 20
    do i = 1, size(a) ! offloaded
      b(i) = flux(a(i)) + squared(a(i)) + twice(a(i)) + marked(a(i))
    end do
    call report(step)
  end do
  do i = 1, size(a) ! offloaded
    a(i) = b(i) + 1
    bounds(i) = 10
  end do
  call drain(a, total)
  do i = 1, size(a) ! offloaded
    b(i) = a(i) + bounds(i)
  end do
  do i = 1, 2 ! not offloaded
    call report(i)
  end do
  if (total /= 12 .or. any(b(:3) /= [12, -3, 12]) .or. sum(history) /= 82) error stop 'wrong values'
  print '(a)', 'PASS'
end program

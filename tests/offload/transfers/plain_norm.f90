! NORM2 runs on the device, unless its squares are out of range there.
program plain_norm
  implicit none
  real(8) :: u(10, 10)
  real :: v(100), scales(4) = [1., 1e-30, 1e30, 0.]
  integer :: step
  u = 3
  do step = 1, 4
    u = step * u / norm2(u)
    v = scales(step)
    print '(2es12.4)', norm2(u - 1), norm2(v)
  end do
end program

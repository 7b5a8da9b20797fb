! A time loop that sets its boundaries and looks at a probe.
program plain_boundary
  implicit none
  integer, parameter :: n = 200
  integer :: u(0:n + 1), v(n), step, i, probe
  u = 0
  probe = 0
  do step = 1, 10
    u(0) = 1000 * step
    if (step > 3) u(n + 1) = u(n) + 7
    do i = 1, n
      v(i) = (u(i - 1) + u(i + 1)) / 2
    end do
    u(1:n) = v
    probe = probe + u(3)
  end do
  print *, probe, u(1), u(n)
end program

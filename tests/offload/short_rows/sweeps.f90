program sweeps
  implicit none
  integer, parameter :: n = 40, m = 50000
  real(8), allocatable :: a(:, :)
  integer :: step, i, j
  allocate (a(n, m), source=1d0)
  do step = 1, 30
    a = anint(50 * abs(sin(a) * exp(-a / 99) + cos(3 * a)))
    do j = 2, m
      do i = 1, n - 1
        a(i, j) = max(a(i, j), a(i + 1, j - 1) - 1)
      end do
    end do
  end do
  print *, sum(a(:, m))
end program

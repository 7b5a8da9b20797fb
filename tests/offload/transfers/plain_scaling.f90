! A time loop that scales its field by reductions of it, and passes constants and constructors along with it.
module scaling_m
  implicit none
  integer, parameter :: n = 1000, weights(-1:1) = [1, 2, 1], table(3, 2) = reshape([1, 2, 3, 3, 2, 1], [3, 2])
contains
  subroutine smooth(u, v, w)
    integer :: u(n), v(n), w(3), i
    do i = 2, n - 1
      v(i) = w(1) * u(i - 1) + w(2) * u(i) + w(3) * u(i + 1)
    end do
    u = v
  end subroutine

  pure integer function weighted(u, w)
    integer, intent(in) :: u(:), w(:)
    weighted = sum(u * w(2))
  end function
end module

program plain_scaling
  use scaling_m
  implicit none
  integer :: u(n), v(n), range(2), i, step
  u = [(mod(i * i, 97), i = 1, n)]
  v = 0
  do step = 1, 6
    call smooth(u, v, weights)
    call smooth(u, v, table(:, mod(step, 2) + 1))
    call smooth(u, v, [step, 1, 7 - step])
    u = 100 * (u - minval(u)) / maxval(u) + count(v > 500)
    range = [minval(u), maxval(u)]
    if (weighted(u, weights) > 0) print *, range, weighted(u, [0, step])
  end do
  print *, u(::100)
end program

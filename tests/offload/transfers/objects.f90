! A time loop over an object, with associate names, halo copies, reductions in expressions and a function.
module solver
  implicit none
  type grid
    integer :: n
    real(8) :: t = 0, dt = 0.1d0
    real(8), allocatable :: u(:, :), v(:, :)
  contains
    procedure :: step, halo
  end type
contains
  subroutine halo(g)
    class(grid), intent(inout) :: g
    g%u(0, :) = g%u(g%n, :)
    g%u(g%n + 1, :) = g%u(1, :)
  end subroutine
  subroutine step(g, err)
    class(grid), intent(inout) :: g
    real(8), intent(out) :: err
    integer :: i, j
    call halo(g)
    associate (u => g%u, v => g%v, n => g%n, dt => g%dt)
      do j = 1, n
        do i = 1, n
          v(i, j) = u(i, j) + dt*(u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1) - 4*u(i, j))
        end do
      end do
      err = sqrt(sum((u(1:n, 1:n) - v(1:n, 1:n))**2))/n
      u(1:n, 1:n) = v(1:n, 1:n)
    end associate
    g%t = g%t + g%dt
  end subroutine
  pure real(8) function dot(x, y)
    real(8), intent(in) :: x(:), y(:)
    integer :: i
    dot = 0
    do i = 1, size(x)
      dot = dot + x(i)*y(i)
    end do
  end function
end module
program objects
  use solver
  implicit none
  type(grid), allocatable :: g
  real(8) :: err, t0, x(1000), y(1000), s
  integer :: it
  allocate(g); g%n = 60
  allocate(g%u(0:61, 0:61), g%v(0:61, 0:61)); g%u = 0; g%u(20:30, 20:30) = 1
  do it = 1, 30
    call g%step(err)
    call cpu_time(t0)
    if (mod(it, 10) == 0) write(*, '(i4,2f12.8)') it, err, g%t
    if (maxval(g%u) < 0.1) exit
  end do
  x = 1; y = 2
  do it = 1, 30
    s = dot(x, y)
    x = x + y/s
  end do
  print '(2f12.6)', sum(g%u), x(1)
end

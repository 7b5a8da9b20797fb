! In KERNELS, associate names overlap just when their selectors do. The launch finds out, and then runs in order.
program other_names
  implicit none
  integer, parameter :: n = 100000
  type :: fields
    integer, allocatable :: u(:), v(:)
  end type
  type(fields) :: f
  integer :: i

  allocate (f%u(n), f%v(n), source=1)
  associate (u => f%u, v => f%v)
    !$acc kernels
    do i = 2, n ! is parallel over i
      u(i) = f%u(i - 1) + 1
    end do
    do i = 2, n ! is parallel over i
      v(i) = u(i - 1) + 1
    end do
    !$acc end kernels
  end associate
  print *, f%u(n), f%v(n)
end program

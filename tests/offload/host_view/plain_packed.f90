! Arguments that gfortran passes as a copy, which the callee must not leave on the device.
module packed_m
  implicit none
  type point
    real :: x, y
  end type
  type, extends(point) :: particle
    real :: mass
  end type
  type holder
    real, pointer :: p(:)
    real :: w(100)
  end type
contains
  subroutine add(x)
    real :: x(:)
    x = x + 1
  end subroutine

  subroutine number(points)
    type(point) :: points(:)
    integer :: i
    do i = 1, size(points)
      points(i)%x = i
    end do
  end subroutine

  subroutine pass_on(points)
    class(point) :: points(:)
    call number(points)
  end subroutine
end module

program plain_packed
  use packed_m
  implicit none
  type(point), target :: d(100)
  type(particle) :: particles(100)
  type(holder) :: o
  real, pointer :: q(:)
  d = point(1, 2)
  q => d%x
  call add(q)
  print *, d(3)
  associate (y => d%y)
    call add(y)
  end associate
  print *, d(3)
  o%p => d%y
  o%w = 3
  call add(o%w)
  print *, o%w(1)
  call pass_on(particles)
  print *, particles(7)%x
end program

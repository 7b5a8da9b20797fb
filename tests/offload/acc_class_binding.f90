! A binding may be overridden, so device code cannot call it through a CLASS object from the host.
! flags: -acc
! reject: needs the dynamic type of a CLASS object
module shapes
  type shape
    real :: side
  contains
    procedure :: area
  end type
contains
  real function area(self)
    !$acc routine seq
    class(shape), intent(in) :: self
    area = self%side**2
  end function

  real function twice(self)
    !$acc routine seq
    class(shape), intent(in) :: self
    twice = 2*self%area() ! <- here
  end function

  subroutine fill(known, unknown, a)
    type(shape) :: known
    class(shape) :: unknown
    real :: a(8)
    !$acc parallel loop
    do i = 1, 8
      a(i) = twice(known) + twice(unknown)
    end do
  end subroutine
end module

module parent
  implicit none
  private
  type, public :: point
    real :: x
  end type
  type weight
    real :: w = 2
  end type
  integer, parameter :: n = 100
  real :: table(n) = 3
  type(weight) :: weights(n)
  interface
    module subroutine add(p)
      type(point) :: p(n)
    end subroutine
  end interface
  public add
end module

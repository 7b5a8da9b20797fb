! A binding's region passes its object, and parts of it, to routines.
! flags: -acc -gpu=nomanaged
module solvers
  implicit none
  type weights
    real :: w(2) = [2, 3]
  end type
  type, abstract :: solver
    integer :: n = 50
    type(weights) :: weights
    real, allocatable :: u(:)
  contains
    procedure :: advance
  end type
  type, extends(solver) :: tuned
    real :: extra = 7
  end type
contains
  real function weighted(by, x)
    !$acc routine seq
    type(weights), intent(in) :: by
    real, intent(in) :: x
    weighted = by%w(2)*x
  end function

  subroutine add_size(self, i)
    !$acc routine seq
    class(solver), intent(inout) :: self
    integer, intent(in) :: i
    self%u(i) = self%u(i) + self%n
  end subroutine

  subroutine advance(self)
    class(solver), intent(inout) :: self
    integer :: i
    !$acc parallel loop copyin(self) copy(self%u)
    do i = 1, self%n
      self%u(i) = weighted(self%weights, self%u(i))
      call add_size(self, i)
    end do
  end subroutine
end module

program class_object
  use solvers
  class(solver), allocatable :: s
  allocate(tuned :: s)
  allocate(s%u(s%n), source=1.0)
  call s%advance
  if (any(s%u /= 53)) error stop 1
  print '(a)', 'PASS'
end program

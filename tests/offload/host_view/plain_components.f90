! An intrinsic assignment calls the defined assignments of the components.
module components_m
  implicit none
  integer :: bonus(100)
  type counter
    integer :: k = 0
  contains
    procedure :: add
    generic :: assignment(=) => add
  end type
  type wrapper
    type(counter) :: c
  end type
contains
  elemental subroutine add(to, from)
    class(counter), intent(inout) :: to
    type(counter), intent(in) :: from
    to%k = from%k + bonus(1)
  end subroutine
end module

program plain_components
  use components_m
  implicit none
  type(wrapper) :: a(100), b(100)
  bonus = 1
  a(1) = b(1)
  print *, a(1)
  a = b
  print *, a(5)
end program

! Plain Fortran, beneath all the others.
module sizes
  implicit none
  integer, parameter :: wp = kind(1d0), cells = 64
contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine
end module

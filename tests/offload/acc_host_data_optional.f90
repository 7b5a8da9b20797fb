! USE_DEVICE of arguments that may be absent, and of arrays that may have no storage.
! flags: -acc -gpu=nomanaged
module optional_addresses
  implicit none
contains
  subroutine add(x, y)
    real :: x(:)
    real, optional :: y(:)
    if (present(y)) then
      !$acc kernels deviceptr(x, y)
      x = x + y
      !$acc end kernels
    else
      !$acc kernels deviceptr(x)
      x = x + 1
      !$acc end kernels
    end if
  end subroutine

  subroutine update(x, given, y, p)
    real :: x(:)
    integer :: given
    real, optional :: y(:)
    real, pointer, optional :: p(:)
    !$acc host_data use_device(x, y, p)
    call add(x, y)
    given = merge(1, 0, present(y))
    if (present(p)) given = given + merge(4, 2, associated(p))
    !$acc end host_data
  end subroutine
end module

program host_data_optional
  use optional_addresses
  implicit none
  real :: a(3) = 0, b(3) = 10
  real, allocatable :: never(:)
  real, pointer :: nowhere(:) => null()
  integer :: given
  !$acc data copy(a, b)
  call update(a, given)
  if (given /= 0) error stop 1
  call update(a, given, b, nowhere)
  if (given /= 3) error stop 2
  !$acc host_data use_device(a, never)
  if (allocated(never)) error stop 3
  call add(a, never)
  !$acc end host_data
  !$acc end data
  if (any(a /= 12)) error stop 4
  print '(a)', 'PASS'
end program

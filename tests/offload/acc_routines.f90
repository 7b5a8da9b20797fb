! A routine may have a DATA region, and BIND names another procedure for the device.
! flags: -acc -gpu=nomanaged
module routines
  implicit none
contains
  subroutine shift(column, n)
    !$acc routine vector
    integer, value :: n
    real :: column(n), shifted(n)
    integer :: i
    !$acc data present(column) create(shifted)
    !$acc loop vector
    do i = 1, n
      shifted(i) = column(i) + place()
    end do
    column = shifted
    !$acc end data
  end subroutine

  integer function place()
    !$acc routine seq bind(place_on_device)
    place = 1
  end function

  integer function place_on_device()
    !$acc routine seq
    place_on_device = 2
  end function
end module

program use_routines
  use routines
  real :: a(8, 8) = 0
  integer :: j
  !$acc parallel loop gang
  do j = 1, 8
    call shift(a(:, j), 8)
  end do
  if (any(a /= 2) .or. place() /= 1) error stop 1
  print '(a)', 'PASS'
end program

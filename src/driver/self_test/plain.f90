! The host compiler alone writes this module's file, which cufc must then read.
module cufc_self_test_plain
  implicit none
  integer, parameter :: wide = kind(1d0)
  real(wide), parameter :: weights(3) = [0.5_wide, -2._wide, 1e100_wide]
  type :: record
    integer(1) :: tag
    real(wide) :: mass
    character(3) :: name
    logical :: is_set
    integer :: count
    real :: share
  end type
end module

module tables
  implicit none
  real :: factor, weights(0:2)
  real, allocatable :: grid(:, :)
  integer :: offset
  !$acc declare create(factor, weights, grid)
  real :: undeclared(2)
end module

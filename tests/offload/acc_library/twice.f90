real function twice(x)
  !$acc routine(twice) seq
  real, intent(in) :: x
  twice = 2*x
end function

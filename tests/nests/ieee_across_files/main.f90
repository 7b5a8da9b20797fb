program main
  use, intrinsic :: ieee_exceptions
  use work
  real :: a(5000)
  logical :: raised(2)
  a = 1e30
  call square(a)
  a = 0
  call invert(a)
  call ieee_get_flag([ieee_overflow, ieee_divide_by_zero], raised)
  if (.not. all(raised)) error stop 1
  print *, 'PASS'
end program

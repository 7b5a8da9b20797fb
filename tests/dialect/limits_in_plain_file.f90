! Constants at the limit of the default kind, with no -cuda.
program main
  implicit none
  integer, parameter :: modulus = 2**31 - 1
  integer(8) :: wide
  wide = 1
  if (modulus /= huge(0) .or. kind(-2147483648) /= 4) error stop 1
  if (wide*2147483648 - modulus == 1 .and. wide - 2147483648 == -modulus) print '(a)', 'PASS'
end program

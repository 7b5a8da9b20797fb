! flags: -acc
! MAXVAL and MINVAL keep infinities and pass over NaNs.
program extremes
  use, intrinsic :: ieee_arithmetic
  implicit none
  real :: a(3000), b(3000), most, least, of_none
  integer :: n, nans, i
  n = 0
  nans = 0
  a = ieee_value(1.0, ieee_negative_inf)
  b = ieee_value(1.0, ieee_quiet_nan)
  b(77) = 3
  !$acc kernels
  most = maxval(a)
  least = minval(b)
  of_none = maxval(b(:n))
  do i = 1, 3000
    if (ieee_is_nan(b(i))) nans = nans + 1
  end do
  !$acc end kernels
  if (most /= a(1) .or. least /= 3 .or. of_none /= -huge(1.0) .or. nans /= 2999) error stop 1
  print *, 'PASS'
end program

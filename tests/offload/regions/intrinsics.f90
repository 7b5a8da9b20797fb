! Reductions by intrinsics in KERNELS, some of nothing.
program intrinsics
  real :: a(100), s, t, u
  integer :: m, k, i
  a = [(i, i = 1, 100)]; m = command_argument_count(); s = 5; t = 5; k = 9; u = 1
  !$acc data copy(u)
  !$acc kernels
  s = sum(a(1:m))
  t = maxval(a(1:m))
  k = count(a > 7)
  u = maxval(a)
  a = a/u + k
  !$acc end kernels
  !$acc end data
  print *, s, t, k, u, a(50)
end

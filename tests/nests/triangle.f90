! flags: -stdpar=gpu
! The limits of any index of an inner DO CONCURRENT may depend on the outer one's.
program triangle
  implicit none
  integer, parameter :: n = 9
  integer :: a(n, n, n), i, j, k
  a = 0
  do concurrent (i = 1:n)
    do concurrent (k = i:n, j = 1:n)
      a(k, j, i) = 1
    end do
  end do
  if (any(sum(sum(a, 1), 1) /= [(n * (n - i + 1), i = 1, n)])) error stop 1
  print *, 'PASS'
end program

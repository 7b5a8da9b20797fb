subroutine recurrence(a, n, s)
  real :: a(n, n)
  do j = 1, n
    do i = 2, n
      a(i, j) = a(i - 1, j)
      s = s + a(i, j)
    end do
  end do
end subroutine

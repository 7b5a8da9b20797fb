! An inner DO CONCURRENT is shared out among the threads of a warp, where that is both safe and likely to be faster.
program inner_loops
  implicit none
  integer, parameter :: m = 77, n = 300
  integer :: a(m, n), b(m, n), c(m, 3, n), pair(2, n), sums(n), own(m), i, j, k, s, t, total
  a = reshape([(mod(i * 7, 101), i = 1, m * n)], [m, n])
  b = 0
  c = 0
  total = 5
  do concurrent (j = 1:n, mod(j, 7) /= 0) ! offloaded,
    s = j
    do concurrent (i = 1:m, a(i, j) > 3) ! warp
      t = 2 * a(i, j)
      s = s + t
      total = total + 1
    end do
    b(1, j) = s
    if (mod(s, 2) == 0) cycle
    do concurrent (i = m:2:-2, k = 1:3) ! warp
      c(i, k, j) = b(1, j) + k * i
    end do
  end do
  print *, sum(b), sum(c), total
  do concurrent (j = 1:n) ! offloaded,
    b(1, j) = 0
    do concurrent (i = 2:m) ! in order
      pair(:, j) = [a(i, j), a(i - 1, j)]
      b(i, j) = pair(1, j) * pair(2, j)
    end do
  end do
  print *, sum(b)
  do concurrent (j = 1:n) ! private(own)
    own = 0
    do concurrent (i = 1:m) ! in order
      own(i) = a(i, j)
    end do
    sums(j) = own(1) + own(m)
  end do
  print *, sum(sums)
  do concurrent (i = 1:m) ! offloaded,
    s = 0
    do concurrent (j = 1:n) ! in order
      s = s + a(i, j)
    end do
    sums(i) = s
  end do
  print *, sum(sums)
  ! Each thread has its own share of `total`, so the whole IF is for the first of a warp.
  total = 0
  do concurrent (j = 1:n) ! reduction(max:total)
    s = 0
    do concurrent (i = 1:m) ! warp
      s = s + a(i, j)
    end do
    if (s > total) total = s
  end do
  print *, total
  do concurrent (j = 1:n) ! offloaded,
    associate (scratch => pair(:, j))
      do concurrent (i = 1:m) ! in order
        scratch(1) = a(i, j)
        b(i, j) = 2 * scratch(1)
      end do
    end associate
  end do
  print *, sum(b)
  do concurrent (j = 1:n) ! offloaded,
    b(2, j) = 0
    do concurrent (i = 5:1:-2) ! in order
      b(i, j) = j
    end do
  end do
  print *, sum(b)
  do k = 3, m, m - 3
    do concurrent (j = 1:n) ! offloaded,
      s = 1
      do concurrent (i = 1:k) ! warp
        s = s + a(i, j)
      end do
      sums(j) = s
      total = total + s
    end do
    print *, sum(sums), total
  end do
end program

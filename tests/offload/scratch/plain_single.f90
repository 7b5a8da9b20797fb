! Elements that only one value of an index gets to are no scratch space.
program plain_single
  implicit none
  integer :: a(10, 10), edge(10), i, j, n
  a = 1
  edge = 0
  n = 10
  do concurrent (i = 1:n, j = 1:n) ! offloaded, parallel
    select case (j)
    case (1)
      edge(i) = edge(i) + 1
    case default
      a(i, j) = 3
    end select
  end do
  do concurrent (i = 1:n, j = 1:n) ! offloaded, parallel
    if (j /= 4) then
      a(i, j) = a(i, j) + 1
    else
      edge(i) = edge(i) + 2
    end if
  end do
  do concurrent (i = 1:n, j = 1:n) ! offloaded, parallel
    if (j < n) cycle
    edge(i) = edge(i) + a(i, j)
  end do
  do concurrent (i = 1:n, j = 1:n) ! offloaded, parallel
    if (j < 2) edge(i) = edge(i) + a(i, j)
  end do
  do concurrent (i = 1:n, j = n:n) ! offloaded, parallel
    edge(i) = edge(i) + a(i, j)
  end do
  print *, edge
  do concurrent (i = 1:n, j = 1:n) ! buffered(edge)
    if (j <= 2) then
      edge(i) = j
      a(i, j) = a(i, j) + edge(i)
    end if
  end do
  do concurrent (i = 1:n, j = 1:n) ! buffered(edge)
    if (j == 1) cycle
    edge(i) = j
    a(i, j) = a(i, j) + edge(i)
  end do
  do concurrent (i = 1:n, j = 1:n) ! buffered(edge)
    select case (j)
    case (2:3)
      edge(i) = j
      a(i, j) = a(i, j) + edge(i)
    end select
  end do
  print *, a
end program

module parts
  implicit none
contains
  elemental integer function accumulated(k)
    integer, intent(in) :: k
    integer :: total, j
    do j = 1, k
      total = total + j
    end do
    accumulated = total
  end function

  integer function counted(k)
    integer :: k, bins(3)
    bins(mod(k, 3) + 1) = k
    counted = bins(2)
  end function

  function sometimes(k) result(large)
    integer :: k, large
    if (k > 50) large = k
  end function

  function early(k) result(small)
    integer :: k, small
    if (k > 50) return
    small = k
  end function

  function jumping(k) result(r)
    integer :: k, r
    if (k > 50) go to 9
    r = k
9 end function

  subroutine indirect(k, answer)
    integer :: k, answer
    answer = accumulated(k)
  end subroutine

  integer function careful(k)
    integer :: k, pair(2), unused
    pair = [k, 2*k]
    if (k > 50) then
      careful = pair(1)
      return
    end if
    careful = pair(2)
  end function
end module

program plain
  use parts
  implicit none
  integer :: a(5000, 7), b(5000), i, total
  do i = 1, 5000 ! offloaded
    call indirect(i, a(i, 1))
  end do
  do i = 1, 5000 ! offloaded
    a(i, 2) = counted(i)
  end do
  do i = 1, 5000 ! offloaded
    a(i, 3) = sometimes(i)
  end do
  do i = 1, 5000 ! offloaded
    a(i, 4) = early(i)
  end do
  do i = 1, 5000 ! offloaded
    a(i, 5) = jumping(i)
  end do
  do i = 1, 5000 ! offloaded
    block
      integer :: inner
      if (i > 50) inner = i
      a(i, 6) = inner
    end block
  end do
  do i = 1, 5000 ! offloaded
    a(i, 7) = mod(careful(i), 100)
  end do
  b = accumulated(a(:, 7)) ! offloaded
  total = sum(accumulated(a(:, 7))) ! offloaded
  print *, sum(int(a, 8), 1), sum(b), total
end program

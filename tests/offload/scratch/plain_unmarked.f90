! Scratch space that is set under a condition, by a callee, in a component or under another name.
module scratch_m
  implicit none
  real :: factor, pair(2)
contains
  pure real function scaled()
    scaled = 2 * factor
  end function

  pure real function total()
    total = sum(pair)
  end function

  pure subroutine solve(x, work)
    real, intent(inout) :: x
    real, intent(out) :: work(:)
    work = x
    x = sum(work) / size(work) + 1
  end subroutine

  pure subroutine store(i, x)
    integer, intent(in) :: i
    real, intent(out) :: x(:)
    x(i) = i
  end subroutine
end module

program plain_unmarked
  use scratch_m
  implicit none
  type holder
    real, allocatable :: v(:)
    real :: s
  end type
  integer, parameter :: n = 1000
  type(holder) :: h
  real :: a(n), b(n), large(300), small(4), u(n, 4), edge(n), t, v
  real, allocatable :: number
  integer :: i, j, bits
  equivalence (v, bits)
  do concurrent (i = 1:n) ! offloaded,
    call store(i, a)
  end do
  do concurrent (i = 1:n) ! not offloaded.*'factor'
    factor = a(i)
    b(i) = scaled()
  end do
  print *, sum(b)
  do concurrent (i = 1:n) ! not offloaded.*'pair'
    pair = a(i)
    b(i) = total() + 1
  end do
  print *, sum(b)
  do concurrent (i = 1:n) ! firstprivate(large)
    call solve(b(i), large)
  end do
  do concurrent (i = 1:n) ! offloaded,.*private(small)
    call solve(b(i), small)
  end do
  print *, sum(b)
  do concurrent (i = 1:n) ! firstprivate(large)
    if (a(i) < 3) cycle
    large = a(i)
    b(i) = large(7)
  end do
  print *, sum(b)
  do concurrent (i = 1:n) ! offloaded, parallel
    h%s = a(i)
    b(i) = 3 * h%s
  end do
  print *, sum(b)
  do concurrent (i = 1:n) ! not offloaded.*'number'
    number = a(i)
    b(i) = number
  end do
  print *, sum(b)
  do concurrent (i = 1:n) ! not offloaded.*'v'
    v = a(i)
    b(i) = ishft(bits, -23)
  end do
  print *, sum(b)
  associate (other => t)
    do concurrent (i = 1:n) ! not offloaded.*'t'
      t = a(i)
      b(i) = other
    end do
  end associate
  print *, sum(b)
  do concurrent (i = 1:n, j = 1:4) ! offloaded,
    u(i, j) = j
    if (j == 1) then
      edge(i) = a(i)
      u(i, 1) = u(i, j) + edge(i)
    end if
  end do
  print *, sum(u)
end program

! A local with no SAVE, which gfortran makes static for its size.
module large_m
  implicit none
  integer, parameter :: n = 20000
contains
  subroutine accumulate(a, is_first)
    integer :: a(n), history(n)
    logical :: is_first
    if (is_first) history = 0
    history = history + a
    a = a + history
  end subroutine
end module

program large
  use large_m
  implicit none
  integer :: a(n), step
  a = 1
  do step = 1, 4
    call accumulate(a, step == 1)
  end do
  print *, a(1), a(n)
end program

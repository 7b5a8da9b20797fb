! A time loop that reports on its field and keeps its books in other variables.
module reports_m
  implicit none
  integer, parameter :: n = 1000
  type clock
    integer :: steps = 0
  end type
  type(clock) :: books
  integer :: u(n), shifts(n)
contains
  subroutine tick
    books%steps = books%steps + 1
  end subroutine

  integer function first_shift()
    first_shift = shifts(1)
  end function

  integer function range_of_u()
    range_of_u = maxval(u) - minval(u)
  end function

  subroutine lower(x, by)
    integer :: x(n), by
    x = x - by
  end subroutine
end module

program plain_reports
  use reports_m
  implicit none
  integer :: step, j
  u = [(j, j = 1, n)]
  shifts = [(3, j = 1, n)]
  do step = 1, 10
    u = u + shifts
    call lower(u, minval(u) - step)
    call tick
    print *, books%steps, maxval(u), first_shift()
    call flush(6)
  end do
  do while (minval(u) < 30)
    u = u + shifts
    if (books%steps < 0) then
      stop
    else if (count(u > 1020) > 0) then
      print *, range_of_u()
      cycle
    end if
    j = range_of_u()
  end do
  do while (range_of_u() > 100)
    u = u / 2
  end do
  print *, u(7), j
end program

! A constant may stand for a dummy that the loop would write only on request. Nothing may be stored back into it.
! flags: --offload
module constant_actual_m
  implicit none
contains
  subroutine raise(a, n, is_wanted, copy, total)
    integer :: n, a(n), copy(n), total, i
    logical :: is_wanted
    do concurrent (i = 1:n)
      a(i) = a(i) + 1
      if (is_wanted) total = total + a(i)
    end do
    do concurrent (i = 1:n)
      a(i) = a(i) + 1
      if (is_wanted) copy(i) = a(i)
    end do
  end subroutine

  integer function weighed(a, weights)
    integer :: a(:), weights(:)
    weighed = sum(a * size(weights))
  end function

  subroutine raise_only(a)
    integer :: a(100)
    integer, parameter :: unused(100) = 3
    procedure(raise), pointer :: raiser ! whose arguments are passed on as they stand
    raiser => raise
    call raiser(a, 100, .false., unused, 0)
  end subroutine
end module

program plain_constant_actual
  use constant_actual_m
  implicit none
  integer :: a(100), copy(100), total, i
  a = 1
  total = 0
  call raise_only(a)
  call raise(a, 100, .true., copy, total)
  if (any(a /= 5) .or. any(copy /= 5) .or. total /= 400) error stop 'wrong values'
  total = weighed(a, [(i, i=1, copy(1))])
  if (total /= 2500) error stop 'a constructor whose size is not a constant'
  print '(a)', 'PASS'
end program

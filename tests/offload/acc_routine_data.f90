! flags: -acc -stdpar
! Procedures that run on the device take initial values from DATA, in each of its forms.
module tables
  implicit none
  type pair
    integer :: left, right
  end type
contains
  pure integer function plain(i)
    integer, intent(in) :: i
    plain = 2 * i
  end function

  integer function looked_up(i)
    !$acc routine seq
    integer, intent(in) :: i
    integer, parameter :: three = 3
    integer :: primes(4), grid(2, 2), mask, j, k
    character(2) :: word
    type(pair) :: ends
    data primes(1:2) /2, 3/, (primes(j), j = 3, 4) /5, 7/
    data ((grid(j, k), j = 1, 2), k = 1, 2) /three*10, -20/
    data mask /z'ff'/, word /'ab'/, ends%left /100/, ends%right /200/
    looked_up = primes(i) + grid(2, 1 + mod(i, 2)) + mask + iachar(word(2:2)) + ends%right - ends%left
    block
      integer :: extra
      data extra /1000/
      looked_up = looked_up + extra + plain(i)
    end block
  end function
end module

program acc_routine_data
  use tables
  implicit none
  integer :: got(4), i
  !$acc parallel loop copyout(got)
  do i = 1, 4
    got(i) = looked_up(i)
  end do
  if (any(got /= [(looked_up(i), i = 1, 4)]) .or. got(1) /= 1437) error stop 'wrong values'
  print '(a)', 'PASS'
end program

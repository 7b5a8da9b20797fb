! What is computed ahead of its statement must not overtake a function with side effects, nor be one that overtakes.
! flags: --offload
module order_m
  implicit none
  integer :: calls = 0
contains
  integer function raise(a)
    integer :: a(:)
    a = a + 1
    calls = calls + 1
    raise = calls
  end function

  integer function poke(a)
    integer :: a(:)
    a(1) = a(1) + 100
    poke = 0
  end function

  integer function tick()
    calls = calls + 1
    tick = calls
  end function
end module

program plain_order
  use order_m
  implicit none
  integer :: a(100), trip
  character(20) :: lines(3)
  do trip = 1, 2
    a = 1
    calls = 0
    write (lines(1), '(*(i0, 1x))') a(1), sum(a), raise(a)
    write (lines(2), '(*(i0, 1x))') poke(a), sum(a)
    write (lines(3), '(*(i0, 1x))') tick(), raise(a)
    if (any(lines /= ['1 100 1', '0 300  ', '2 3    '])) error stop lines(1)//lines(2)//lines(3)
  end do
  print '(a)', 'PASS'
end program

! A first statement that assigns through a function is no statement function. READONLY may go with ACTION.
! flags: -cuda -fdec
program pointer_function_first
  integer, parameter :: second = 2
  integer, target :: values(2) = 0
  element(at=second) = 5
  if (values(2) /= 5) error stop 1
  open (10, file='/dev/null', action='read', readonly)
  print '(a)', 'PASS'
contains
  function element(at)
    integer, pointer :: element
    integer :: at
    element => values(at)
  end function
end program

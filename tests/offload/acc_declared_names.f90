! The library finds a scalar that a module declares. LINK leaves copies to the data clauses.
! flags: -acc -gpu=nomanaged
module declared
  implicit none
  integer :: created = 1, asked = 2, linked(4)
  !$acc declare create(created, asked) link(linked)
contains
  integer function doubled(i)
    !$acc routine seq
    integer, value :: i
    doubled = 2*linked(i)
  end function
end module

program declared_names
  use declared
  use openacc
  implicit none
  integer :: i, round, seen
  character :: answer
  write (answer, '(l1)') acc_is_present(asked)
  if (answer /= 'T' .or. .not. acc_is_present(created)) error stop 1
  created = 5
  call acc_update_device(created)
  created = 6
  !$acc serial copyout(seen)
  seen = created
  !$acc end serial
  if (seen /= 5) error stop 2
  do round = 1, 2
    linked = round
    !$acc parallel loop copy(linked)
    do i = 1, 4
      linked(i) = doubled(i)
    end do
    if (any(linked /= 2*round) .or. acc_is_present(linked)) error stop 3
  end do
  print '(a)', 'PASS'
end program

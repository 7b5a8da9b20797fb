! What the host needs to know when it runs a construct around parallel loops, and constants that a region passes on.
module callers
  implicit none
contains
  subroutine fill(n, a)
    !$acc routine seq
    integer :: n, a(n)
    a = n
  end subroutine

  subroutine pass_on(n, m, a)
    integer :: n, a(n), i
    integer, intent(in) :: m
    !$acc kernels
    call fill(n, a)
    !$acc end kernels
    print *, a
    !$acc parallel num_gangs(1)
    call fill(n, a)
    call fill(m, a)
    !$acc loop
    do i = 1, n
      a(i) = a(i) + i
    end do
    !$acc end parallel
  end subroutine
end module

program steering
  use callers
  implicit none
  integer :: a(5), i, k
  character(3) :: mode

  call pass_on(5, 2, a)
  print *, a

  mode = 'old'
  !$acc kernels
  mode = 'new'
  if (mode == 'new') then
    do i = 1, 5
      a(i) = -i
    end do
  end if
  !$acc end kernels
  print *, a

  k = 100
  !$acc enter data copyin(k)
  !$acc kernels
  do k = 1, 3 ! is in order around its inner loops
    a(1) = a(1) + a(2)
    do i = k, 5
      a(i) = a(i) + k
    end do
  end do
  !$acc end kernels
  !$acc exit data delete(k)
  print *, a
end program

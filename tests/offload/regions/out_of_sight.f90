! Data that is present although nothing where it is used says so.
module storage
  implicit none
  real, allocatable :: grown(:)
  real :: fixed(100)
  real, target :: pointed_at(100)
  !$acc declare create(grown, fixed, pointed_at)
contains
  subroutine number(x, n)
    integer :: n, i
    real :: x(n)
    !$acc parallel loop present(x)
    do i = 1, n
      x(i) = i
    end do
  end subroutine

  subroutine halve_until_small(x, total, is_wanted)
    real :: x(100), total
    logical :: is_wanted
    !$acc kernels
    total = sum(x)
    is_wanted = total > 10
    if (is_wanted) then
      do while (total > 10)
        x = x / 2
        total = sum(x)
      end do
    end if
    !$acc end kernels
  end subroutine
end module

program out_of_sight
  use storage
  implicit none
  real, pointer :: p(:)
  real :: total = 0
  logical :: is_wanted = .false.
  allocate(grown(100))
  p => pointed_at
  call number(grown, 100)
  call number(fixed, 100)
  call number(p, 100)
  !$acc data copy(total, is_wanted)
  call halve_until_small(fixed, total, is_wanted)
  !$acc end data
  !$acc update self(grown, fixed, pointed_at)
  print *, sum(grown), sum(fixed), sum(p), total, is_wanted
end program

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

  subroutine show_grown
    real :: total
    integer :: i
    total = 0
    !$acc update device(grown)
    !$acc parallel loop reduction(+:total)
    do i = 1, size(grown)
      total = total + grown(i)
    end do
    print *, total
  end subroutine

  subroutine renew(x, n)
    real, allocatable, intent(out) :: x(:)
    integer :: n
    allocate(x(n), source=3.0)
  end subroutine

  subroutine reallocate
    real, allocatable :: spare(:)
    integer :: n
    do n = 200, 600, 200
      grown = [grown, grown]
      call show_grown
    end do
    do n = 100, 400, 100
      allocate(spare(n), source=2.0)
      call move_alloc(spare, grown)
      call show_grown
    end do
    do n = 1000, 4000, 1000
      call renew(grown, n)
      call show_grown
    end do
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
  call reallocate
end program

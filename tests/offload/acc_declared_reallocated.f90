! flags: -acc -gpu=nomanaged
! The device copy of a declared allocatable ends with its allocation, under whatever name that is freed.
module store
  use openacc
  implicit none
  integer, allocatable :: a(:), b(:)
  !$acc declare create(a, b)
contains
  subroutine change(x, how, n)
    integer, allocatable, intent(inout) :: x(:)
    integer, intent(in) :: how, n
    integer, allocatable :: other(:)
    integer :: i
    select case (how)
    case (1)
      deallocate (x)
      allocate (x(n))
    case (2)
      x = [(0, i = 1, n)]
    case (3)
      allocate (other(n))
      call move_alloc(other, x)
    case (4)
      call move_alloc(x, other)
      allocate (x(n))
    case (5)
      call renew(x, n)
    end select
  end subroutine

  subroutine renew(x, n)
    integer, allocatable, intent(out) :: x(:)
    integer, intent(in) :: n
    allocate (x(n))
  end subroutine

  logical function has_grown(x)
    integer, allocatable, intent(inout) :: x(:)
    x = [x, 0]
    has_grown = .true.
  end function

  subroutine grow_by_moving()
    integer, allocatable :: old(:)
    call move_alloc(a, old)
    allocate (a(size(old) + 1))
  end subroutine

  subroutine swap(x, y)
    integer, allocatable, intent(inout) :: x(:), y(:)
    integer, allocatable :: spare(:)
    call move_alloc(x, spare)
    call move_alloc(y, x)
    call move_alloc(spare, y)
  end subroutine

  subroutine set_on_device(x, value)
    integer, allocatable, intent(inout) :: x(:)
    integer, intent(in) :: value
    !$acc kernels present(x)
    x(:) = value
    !$acc end kernels
  end subroutine

  ! Other arrays are likely to get the memory that has just been freed, but must not get its copy.
  subroutine try(n)
    integer, intent(in) :: n
    integer, allocatable :: fresh(:)
    integer :: i, total
    do i = n - 2, n
      allocate (fresh(i))
      if (acc_is_present(fresh(1))) error stop 'a copy has outlived its array'
      deallocate (fresh)
    end do
    a = n
    !$acc update device(a)
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, n
      total = total + a(i)
    end do
    if (size(a) /= n .or. total /= n * n) error stop 'wrong sum'
  end subroutine
end module

program acc_declared_reallocated
  use store
  implicit none
  integer :: n

  allocate (a(20))
  call try(20)
  do n = 21, 40
    call change(a, 1 + mod(n, 5), n)
    call try(n)
  end do
  do n = 41, 44
    if (n < 0) then
    else if (has_grown(a)) then
      call try(n)
    end if
  end do
  do n = 45, 48
    call grow_by_moving()
    call try(n)
  end do

  allocate (b(5))
  call set_on_device(a, 1)
  call set_on_device(b, 2)
  call swap(a, b)
  !$acc update self(a, b)
  if (any(a /= 2) .or. any(b /= 1) .or. size(a) /= 5) error stop 'a swap has lost the values on the device'
  print '(a)', 'PASS'
end program

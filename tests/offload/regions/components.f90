! Components that are allocated or pointed elsewhere after their object has gone to the device.
module fields
  implicit none
  type cell
    real :: v
  contains
    procedure, nopass :: swapped
  end type
  type field
    integer :: n = 0
    real, allocatable :: a(:)
    real, pointer :: p(:) => null(), q(:) => null()
    type(cell), allocatable :: cells(:)
  end type
contains
  real function at(f, i)
    !$acc routine seq
    type(field), intent(in) :: f
    integer, value :: i
    at = f%a(i) + size(f%a) + f%cells(i + 1)%v
  end function

  real function first(f)
    !$acc routine seq
    type(field), intent(in) :: f
    first = f%p(1) + size(f%p)
  end function

  subroutine allocated_late
    type(field) :: f, blocks(3)
    real :: r(100)
    integer :: i, k
    !$acc enter data copyin(f, blocks)
    allocate(f%a(0:99), f%cells(100))
    f%a = [(i, i = 1, 100)]
    f%cells = cell(2)
    !$acc enter data copyin(f%a, f%cells)
    do k = 1, 3
      allocate(blocks(k)%a(100), source=real(k))
      !$acc enter data copyin(blocks(k)%a)
    end do
    !$acc parallel loop present(f, blocks) copyout(r)
    do i = 1, 100
      r(i) = at(f, i - 1) + blocks(1 + mod(i, 3))%a(i)
    end do
    print *, sum(r)
    do k = 1, 3
      !$acc exit data delete(blocks(k)%a)
    end do
    !$acc exit data delete(f%a, f%cells, f, blocks)
  end subroutine

  subroutine swapped
    type(field) :: f
    real, pointer :: spare(:)
    real :: seen
    allocate(f%p(10), source=1.0)
    allocate(f%q(20), source=2.0)
    !$acc enter data copyin(f, f%p, f%q)
    spare => f%p
    f%p => f%q
    f%q => spare
    !$acc update self(f%n)
    print *, f%p(1), size(f%p)
    !$acc update device(f)
    !$acc serial copyout(seen) present(f)
    seen = first(f)
    !$acc end serial
    print *, seen
    !$acc exit data delete(f%p, f%q, f)
    deallocate(f%p, f%q)
  end subroutine

  subroutine replaced
    type(field) :: f
    real, allocatable :: old(:)
    integer :: i
    allocate(f%a(10))
    !$acc data copy(f)
    !$acc parallel loop copyout(f%a)
    do i = 1, 10
      f%a(i) = 2
    end do
    call move_alloc(f%a, old)
    allocate(f%a(30), source=5.0)
    !$acc end data
    print *, sum(old), sum(f%a)
  end subroutine
end module

program components
  use fields
  call allocated_late
  call swapped
  call replaced
end program

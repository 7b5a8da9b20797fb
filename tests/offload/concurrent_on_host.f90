! flags: -acc -stdpar=gpu -gpu=mem:separate
! A DO CONCURRENT that stays on the host works on the device's copies of present data, as one on the device would.
module shapes
  implicit none
  integer, parameter :: n = 50
  type :: scaler
    integer, allocatable :: factors(:)
  contains
    procedure :: scaled
  end type
  integer :: offsets(n)
  !$acc declare create(offsets)
contains
  pure integer function scaled(self, x, i)
    class(scaler), intent(in) :: self
    integer, intent(in) :: x, i
    scaled = self%factors(i) * x + offsets(i)
  end function

  pure subroutine add_one(column)
    integer, intent(inout) :: column(:)
    integer :: i
    do concurrent (i = 1:size(column))
      column(i) = column(i) + 1
    end do
  end subroutine

  subroutine apply(by, a, b)
    class(scaler), intent(in) :: by
    integer :: a(n, 3), b(*), i, j
    do concurrent (j = 1:3)
      do i = 1, n
        a(i, j) = by%scaled(a(i, j), i)
      end do
      call add_one(a(:, j))
      b(j) = a(n, j)
    end do
  end subroutine
end module

program concurrent_on_host
  use shapes
  implicit none
  type(scaler) :: by
  integer :: a(n, 3), b(3), i
  allocate (by%factors(n))
  a = -1
  b = -1
  by%factors = -1
  offsets = -1
  !$acc data copyout(a, b) copyin(by) create(by%factors)
  do concurrent (i = 1:n)
    a(i, :) = [i, 2 * i, 3 * i]
    by%factors(i) = 10
    offsets(i) = 5
  end do
  call apply(by, a, b)
  do concurrent (i = 1:n)
    a(i, 1) = a(i, 1) + b(3)
  end do
  !$acc end data
  if (any(b /= [506, 1006, 1506])) error stop 1
  if (any(a(7, :) /= [76 + 1506, 146, 216])) error stop 2
  print '(a)', 'PASS'
end program

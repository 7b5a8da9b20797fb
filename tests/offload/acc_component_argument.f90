! A component of each element of an array is present in a callee if the array is, and can be copied there if it is not.
! flags: -O2 -acc -gpu=nomanaged
module particles
  implicit none
  type :: particle
    real(8) :: x, v
    integer :: id
  end type
contains
  subroutine move(x, v)
    real(8) :: x(:)
    real(8), intent(in) :: v(:)
    integer :: i
    !$acc parallel loop present(x, v)
    do i = 1, size(x)
      x(i) = x(i) + v(i)
    end do
  end subroutine

  subroutine move_copies(x, v)
    real(8) :: x(:)
    real(8), intent(in) :: v(:)
    !$acc data copy(x) copyin(v)
    call move(x, v)
    !$acc end data
  end subroutine

  integer function total(id)
    integer :: id(:)
    !$acc update self(id)
    total = sum(id)
    id(1) = -1
  end function
end module

program component_argument
  use particles
  implicit none
  type(particle) :: d(50)
  integer :: i

  d = [(particle(i, 2 * i, 1), i=1, 50)]
  call move_copies(d%x, d%v)
  !$acc data copy(d)
  d%v = 0
  call move(d%x, d%v)
  call move(d(2::2)%x, d(2::2)%v)
  d%id = 0
  if (total(d%id) /= 50) error stop 'the update'
  if (d(1)%id /= -1 .or. d(2)%id /= 1) error stop 'the host has not seen the change'
  !$acc end data
  if (any(d%x /= [(merge(5, 7, mod(i, 2) == 1) * i, i=1, 50)])) error stop 'wrong'
  print '(a)', 'PASS'
end program

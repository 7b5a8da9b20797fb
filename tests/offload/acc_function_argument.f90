! A function's argument that is kept present, or copied, goes back before the statement uses or changes it.
! flags: -O2 -acc -gpu=nomanaged
module functions
  implicit none
  type :: point
    integer :: x, y
  end type
contains
  function reversed(v)
    integer :: v(:), reversed(size(v)), i
    !$acc parallel loop
    do i = 1, size(v)
      reversed(i) = v(size(v) + 1 - i)
    end do
  end function

  function reversed_run(v)
    integer, contiguous :: v(:)
    integer :: reversed_run(size(v))
    reversed_run = reversed(v)
  end function

  integer function raised(v)
    integer :: v(:)
    !$acc kernels
    v = v + 1
    raised = sum(v)
    !$acc end kernels
  end function

  integer function total(v)
    integer, contiguous :: v(:)
    !$acc kernels
    total = sum(v)
    !$acc end kernels
  end function

  subroutine turn(v)
    integer :: v(:)
    v = reversed_run(v)
    v(1) = total(v)
  end subroutine
end module

program function_argument
  use functions
  implicit none
  type(point) :: d(4)
  integer :: a(8), i
  character(20) :: line

  d = [(point(i, 0), i=1, 4)]
  d%x = reversed(d%x)
  if (any(d%x /= [4, 3, 2, 1])) error stop 'the result was overwritten'
  write (line, '(4i3)') d(1)%y, raised(d%y), d(1)%y
  if (line /= '  0  4  1') error stop 'items out of order'
  write (line, '(4i3)') raised(d%y), d(1)%y
  if (line /= '  8  2') error stop 'an item has not seen the change'
  !$acc data copy(d)
  d%y = 100
  write (line, '(4i3)') raised(d%y), raised(d%x)
  !$acc end data
  if (line /= ' 12 14') error stop 'not present'

  a = [(i, i=1, 8)]
  call turn(a(1:4))
  call turn(a(5::2))
  if (any(a /= [10, 3, 2, 1, 12, 6, 5, 8])) error stop 'a contiguous dummy'
  print '(a)', 'PASS'
end program

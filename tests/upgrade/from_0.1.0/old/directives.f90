! OpenACC: declared data, routines in a module and outside, and the runtime library.
module directives
  use openacc
  use sizes
  implicit none
  real(wp), allocatable :: slopes(:)
  real(wp) :: offset
  !$acc declare create(slopes, offset)

  type task
    integer(acc_handle_kind) :: queue = 1
    integer :: length = 0
  end type
contains
  subroutine set_slopes(n)
    integer, intent(in) :: n
    integer :: i
    if (allocated(slopes)) deallocate (slopes)
    slopes = [(i, i = 1, n)]
    offset = 100
    !$acc update device(slopes, offset)
  end subroutine

  real(wp) function line(i)
    !$acc routine seq
    integer, intent(in) :: i
    line = offset + slopes(i)
  end function

  subroutine fill_lines(a, job)
    real(wp) :: a(*)
    type(task), intent(in) :: job
    integer :: i
    call acc_create(a(1:job%length))
    !$acc parallel loop async(job%queue)
    do i = 1, job%length
      a(i) = line(i)
    end do
    call acc_wait(job%queue)
    !$acc exit data copyout(a(1:job%length))
  end subroutine
end module

real(kind(1d0)) function doubled_slope(i)
  use directives
  !$acc routine seq
  doubled_slope = 2 * slopes(i)
end function

! flags: -acc -cuda
! An integer of acc_handle_kind holds a queue, OpenACC's special queues, or a whole CUDA stream.
program acc_handles
  use cudafor
  use openacc
  implicit none
  integer(cuda_stream_kind) :: stream
  integer(acc_handle_kind) :: queue, held
  integer :: a(8), i

  queue = 3
  if (cudaStreamCreate(stream) /= 0) error stop 'no stream'
  held = stream
  call acc_set_cuda_stream(queue, held)
  held = acc_get_cuda_stream(queue)
  if (held /= stream) error stop 'the stream was cut short'
  call fill(queue)
  call fill(acc_async_sync)
  call fill(acc_get_default_async())
  call acc_set_cuda_stream(queue, 0)
  if (acc_get_cuda_stream(queue) /= 0) error stop 'not the default stream'
  print '(a)', 'PASS'
contains
  subroutine fill(on)
    integer(acc_handle_kind), intent(in) :: on
    a = 0
    !$acc parallel loop async(on) copyout(a)
    do i = 1, 8
      a(i) = i
    end do
    call acc_wait(on)
    if (sum(a) /= 36) error stop 'wrong sum'
  end subroutine
end program

! The header of the OpenACC library in fixed form.
! flags: -acc
      program header
      implicit none
      include 'openacc_lib.h'
      real a(4)
      a = 1
      call acc_copyin(a)
      if (.not. acc_is_present(a)) error stop 1
      call acc_delete_finalize_async(a, async=acc_async_noval)
      call acc_wait_all()
      if (acc_is_present(a)) error stop 2
      print '(a)', 'PASS'
      end

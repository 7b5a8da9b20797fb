! The module OPENACC under its older name, alone and together with the newer.
! flags: -acc -gpu=nomanaged
program older_name
  use accel_lib
  implicit none
  integer :: a(4) = 1

  call acc_init(acc_device_nvidia)
  call acc_copyin(a)
  call check
  print '(a)', 'PASS'
contains
  subroutine check
    use accel_lib
    use openacc
    if (.not. acc_is_present(a) .or. acc_get_num_devices(acc_device_nvidia) < 1) error stop 'not present'
  end subroutine
end program

! HOST_DATA hands device addresses to procedures that are not CUDA Fortran, as to C or to those with DEVICEPTR.
! flags: -acc -gpu=nomanaged
module device_addresses
  implicit none
  interface increment
    module procedure increment_sequence
  end interface
contains
  subroutine increment_sequence(x, n)
    integer :: n, i
    real :: x(n)
    !$acc parallel loop deviceptr(x)
    do i = 1, n
      x(i) = x(i) + 1
    end do
  end subroutine

  subroutine double(x)
    real :: x(:)
    !$acc kernels deviceptr(x)
    x = 2*x
    !$acc end kernels
  end subroutine
end module

program host_data
  use device_addresses
  real :: a(10, 2) = 1
  !$acc data copy(a)
  !$acc host_data use_device(a)
  call increment_sequence(a, 20)
  call increment_sequence(a(1, 2), 10)
  call increment(a(:, 1), 5)
  call double(a(:, 2))
  !$acc end host_data
  !$acc end data
  if (sum(a(:, 1)) /= 25 .or. any(a(:, 2) /= 6)) error stop 1
  print '(a)', 'PASS'
end program

! Loop limits that a kernel has computed, and a COMMON block that stays on the device.
module limits_m
  type list
    integer :: n
    integer, allocatable :: v(:)
  end type
contains
  subroutine setup
    real :: c(4)
    integer :: k
    common /par/ c, k
    !$acc declare create(/par/)
    c = 2; k = 3
    !$acc update device(/par/)
  end subroutine
  subroutine useit(a)
    real :: c(4), a(50)
    integer :: k, i
    common /par/ c, k
    !$acc declare create(/par/)
    !$acc parallel loop
    do i = 1, 50
      a(i) = c(2)*k
    end do
  end subroutine
end module
program limits
  use limits_m
  integer :: a(100), b(100), cnt, i, k, nn(2)
  real :: r(50)
  type(list) :: l
  a = [(i, i = 1, 100)]; b = 0; cnt = 0; nn = 0
  allocate(l%v(100)); l%v = 0; l%n = 0
  !$acc data copy(a, b, cnt, nn, l, l%v)
  !$acc parallel loop private(k)
  do i = 1, 100
    if (mod(a(i), 3) /= 0) cycle
    !$acc atomic capture
    cnt = cnt + 1
    k = cnt
    !$acc end atomic
    b(k) = 1
  end do
  !$acc parallel loop
  do i = 1, cnt
    b(i) = b(i) + 1
  end do
  !$acc serial
  nn(1) = 2; nn(2) = 7; l%n = 9
  !$acc end serial
  !$acc parallel loop if (command_argument_count() == 0)
  do i = nn(1), nn(nn(1))
    b(i) = b(i) + 10
  end do
  !$acc kernels
  do i = 1, l%n
    l%v(i) = 1
  end do
  b(1:cnt) = b(1:cnt) + 100
  !$acc end kernels
  !$acc end data
  print *, cnt, sum(b), sum(l%v)
  call setup; call useit(r); print *, sum(r)
end

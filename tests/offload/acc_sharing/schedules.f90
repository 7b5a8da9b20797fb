! What runs in parallel. The CPU back end has one lane to a warp, so only the report shows there what lanes would share.
module schedules
  implicit none
  integer, parameter :: n = 64
  type settings
    integer :: first(2) = 2, levels = 8
    logical :: is_on = .false.
  end type
  type point
    real :: x
  end type
  integer :: top = 8
  !$acc declare copyin(top)
  real :: last_weight
contains
  subroutine steered(a, s, domain)
    real :: a(n, n), below
    type(settings) :: s
    integer :: domain, i, k
    !$acc parallel copy(s)
    s%is_on = .true.
    s%first(domain) = 3
    !$acc loop seq
    do k = s%first(domain), s%levels
      !$acc loop gang vector
      do i = 1, n ! is parallel over i
        if (i == 3) go to 10
        a(i, k) = a(i, k - 1) + 1
10      continue
      end do
    end do
    !$acc loop seq private(below)
    do k = 2, top
      if (s%is_on) then
        !$acc loop gang vector
        do i = 1, n ! is parallel over i
          below = a(i, k - 1)
          a(i, k) = a(i, k) + below
        end do
      end if
    end do
    scheme: select case (s%first(domain))
    case (:1, 3) scheme
      !$acc loop gang vector
      do i = 1, n ! is parallel over i
        a(i, 9) = i
      end do
    case default
      a(1, 9) = -1
    end select scheme
    !$acc end parallel
  end subroutine

  subroutine unmarked(a)
    real :: a(n, n), last
    integer :: i
    !$acc parallel copy(last)
    a(:, n) = 1 ! is parallel over its elements
    do i = 1, n ! is parallel over i
      a(i, n - 1) = a(i, n) + i
    end do
    do i = 1, n ! is lastprivate(last)
      last = a(i, n - 1)
      a(i, n - 2) = last
    end do
    !$acc end parallel
    !$acc kernels
    if (last > 0) go to 20
    a = 0
20  a(:, 1) = last
    !$acc end kernels
  end subroutine

  subroutine lanes(a)
    real :: a(n, n), sums(n)
    type(point) :: total, points(n, n)
    integer :: i, j, hits, order(n)
    !$acc parallel loop gang
    do j = 1, n
      sums(j) = 0
      !$acc loop vector reduction(+:sums(j))
      do i = 1, n ! is in order
        sums(j) = sums(j) + a(i, j)
      end do
    end do
    !$acc parallel loop gang private(total)
    do j = 1, n
      hits = 0
      total%x = 0
      !$acc loop vector
      do i = 1, n ! is threads of a warp
        points(i, j)%x = 0
        total%x = total%x + 1
      end do
      !$acc loop vector
      do i = 1, n ! is threads of a warp
        !$acc atomic
        hits = hits + 1
      end do
      sums(j) = sums(j) + hits + total%x
    end do
    !$acc kernels loop independent
    do j = 1, n
      if (j > 5) then
        last_weight = 2
      else
        last_weight = 3
      end if
      !$acc loop vector
      do i = 1, n ! is threads of a warp
        a(i, j) = a(i, j)*last_weight
      end do
    end do
    order = [(n + 1 - i, i = 1, n)]
    !$acc kernels
    do j = 1, n
      !$acc loop independent
      do i = 1, n ! is threads of a warp
        a(order(i), j) = a(order(i), j) + i
      end do
    end do
    !$acc end kernels
    print *, sum(sums), last_weight
  end subroutine
end module

program scheduling
  use schedules
  real :: a(n, n) = 0
  type(settings) :: s
  call steered(a, s, 2)
  print *, sum(a)
  call unmarked(a)
  print *, sum(a)
  call lanes(a)
  print *, sum(a)
end program

! Which variables the threads of a region share, and which come back from it.
module variables
  implicit none
  integer, parameter :: n = 200
  type table
    real :: a(n), b(n)
  end type
  type point
    real :: x, y
  end type
  type list
    integer, allocatable :: counts(:)
  end type
  type(table) :: global
contains
  subroutine double(t)
    type(table) :: t
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, n
      t%a(i) = 2*t%a(i)
    end do
  end subroutine

  subroutine structures
    type(table) :: local
    type(point) :: scratch, points(n)
    character(n) :: text
    integer :: i
    local%a = 1
    global%a = 1
    text = repeat('ab', n/2)
    !$acc parallel loop
    do i = 1, n
      local%a(i) = local%a(i) + i
      if (text(i:i) == 'a') text(i:i) = 'c'
    end do
    !$acc enter data copyin(global)
    call double(global)
    !$acc kernels loop independent
    do i = 1, n
      global%b(i) = i
      global%a(i) = global%a(i) + global%b(i)
    end do
    !$acc exit data copyout(global)
    !$acc parallel loop
    do i = 1, n
      scratch%x = i
      points(i)%x = scratch%x
    end do
    print *, sum(local%a), sum(global%a), sum(global%b), text(:4), sum(points%x)
  end subroutine

  subroutine scalars
    real, pointer :: pointed
    real, allocatable :: held
    real :: a(n), factor
    integer :: i
    allocate(pointed, held)
    !$acc serial
    held = 4
    !$acc end serial
    factor = 1
    !$acc data create(pointed) copyin(factor)
    factor = 2
    !$acc serial
    pointed = 7
    !$acc end serial
    !$acc parallel loop firstprivate(factor)
    do i = 1, n
      a(i) = factor*pointed
    end do
    !$acc end data
    print *, held, sum(a)
    deallocate(pointed)
  end subroutine

  subroutine reductions
    type(point) :: p, q
    real :: total, pair(2)
    integer :: i
    total = 5
    !$acc parallel
    total = 0
    !$acc loop gang reduction(+:total)
    do i = 1, n
      total = total + 1
    end do
    !$acc end parallel
    !$acc serial
    !$acc loop reduction(+:total)
    do i = 1, n
      total = total + 1
    end do
    !$acc end serial
    p%x = 0
    q%x = 0
    pair = 0
    !$acc parallel loop reduction(+:p%x, q%x, pair(1), pair(2))
    do i = 1, n ! is reduction(+:pair(2))
      p%x = p%x + 1
      q%x = q%x + 2
      pair(1) = pair(1) + 3
      pair(2) = pair(2) + 4
    end do
    print *, total, p%x, q%x, pair
  end subroutine

  ! The limit is set through an attached component, which the first loop does not name as an array.
  subroutine attached
    type(list) :: lists(2)
    integer :: i, trips
    allocate(lists(1)%counts(1), lists(2)%counts(1), source=1)
    !$acc data copyin(lists(1)%counts, lists(2)%counts, lists)
    !$acc parallel loop
    do i = 1, 2
      lists(i)%counts(1) = 7
    end do
    trips = 0
    !$acc parallel loop reduction(+:trips)
    do i = 1, lists(2)%counts(1)
      trips = trips + 1
    end do
    !$acc end data
    print *, trips
  end subroutine

  subroutine saved
    real, save :: kept(n)
    logical :: is_first = .true.
    real :: other(n), total
    !$acc declare create(kept)
    !$acc kernels
    other = -1
    if (is_first) kept = 3
    kept = kept + 1
    total = sum(kept)
    !$acc end kernels
    is_first = .false.
    print *, total, sum(other)
  end subroutine
end module

program sharing
  use variables
  call structures
  call scalars
  call reductions
  call attached
  call saved
  call structures
  call saved
end program

! Arrays that the host reaches by a way that the statement does not show, and copies that must not outlive their arrays.
module links_m
  implicit none
  integer, parameter :: n = 100
contains
  subroutine remember(a)
    real, target, optional :: a(:)
    real, pointer, save :: p(:)
    if (present(a)) p => a
    print *, p(3)
  end subroutine

  function store()
    real, pointer :: store(:)
    real, target, save :: w(n) = 0
    store => w
    print *, w(3)
  end function

  ! Only the function names w, whose memory the next allocation is likely to get.
  subroutine through_host(a)
    real :: a(n)
    real, allocatable :: w(:)
    integer :: i
    allocate (w(n))
    w(1) = 5
    do i = 2, n
      w(i) = w(i - 1)
    end do
    do i = 1, n
      a(i) = f(i)
    end do
  contains
    real function f(k)
      integer, intent(in) :: k
      f = w(k)
    end function
  end subroutine

  subroutine copy(a, b)
    real :: a(:), b(:)
    a = b
  end subroutine

  ! It offloads nothing and hands nothing over, so it fills b without asking for it.
  subroutine reuse(m)
    integer :: m, i
    real :: a(n)
    real, allocatable :: b(:)
    allocate (b(m))
    b(1) = 1
    do i = 2, m
      b(i) = b(i - 1)
    end do
    call copy(a, b(1:m:one()))
    print *, a(3)
  end subroutine

  integer function one()
    one = 1
  end function

  subroutine shadow(a)
    real :: a(n), w(n)
    w = 3
    a = w
    associate (w => a)
      if (size(w) > 0) return
    end associate
  end subroutine

  real function mean(w)
    real :: w(n)
    mean = sum(w) / n
  end function

  ! The arrays overlap, so the host runs the loop and needs w after all.
  subroutine declined(x, y)
    real, pointer :: x(:), y(:)
    real :: w(n)
    integer :: i
    w = 5
    do i = 1, n - 1
      w = y(i)
      x(i) = mean(w) + 1
    end do
  end subroutine
end module

program plain_links
  use links_m
  implicit none
  real, target :: a(n)
  real, pointer :: x(:), y(:)
  character(:), allocatable :: text
  integer :: i, k, lengths(n)
  a = 1
  call remember(a)
  a = 2
  call remember()
  x => store()
  x = 7
  y => store()
  call through_host(a)
  call reuse(n)
  call shadow(a)
  print *, a(3)
  x => a(2:)
  y => a(:n - 1)
  call declined(x, y)
  print *, a(n)
  do i = 1, n
    k = i / 2
    lengths(i) = k
  end do
  allocate (character(k + lengths(8)) :: text)
  print *, len(text)
end program

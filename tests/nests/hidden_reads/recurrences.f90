module steps
  implicit none
  integer, pointer :: view(:)
contains
  elemental integer function after(x)
    integer, value :: x
    after = x + 1
  end function

  subroutine by_inner_function(x, i)
    integer :: x(:), i
    x(i) = previous() + 1
  contains
    integer function previous()
      previous = x(i - 1)
    end function
  end subroutine

  subroutine by_declaration(y, length, any_array)
    integer :: y, length, any_array(length)
    y = size(any_array) + 1
  end subroutine

  subroutine mark(letters, i)
    character :: letters(600)
    integer :: i
    letters(i) = 'b'
  end subroutine

  subroutine through_element(element)
    integer, target :: element
    view = view + 100
    print *, element
    element = -5
    view = 2 * view
  end subroutine

  recursive subroutine through_saved(depth)
    integer :: depth, values(200), i
    integer, save :: last
    if (depth == 0) then
      do i = 1, 200
        last = i
        values(i) = last
      end do
    else
      last = 0
      call through_saved(0)
      print *, last
    end if
  end subroutine
end module

program recurrences
  use steps
  implicit none
  type pair
    integer :: x, y
  end type
  integer, parameter :: n = 300
  integer, target :: a(n)
  integer :: b(n), i, k
  character(2) :: words(n)
  type(pair) :: p
  complex :: z
  real :: y
  a = 1
  do i = 2, n
    a(i) = after(a(i - 1))
  end do
  print *, sum(a)
  a = 1
  do i = 2, n
    call by_inner_function(a, i)
  end do
  print *, sum(a)
  a = 1
  do i = 2, n
    call by_declaration(a(i), a(i - 1), b)
  end do
  print *, sum(a)
  words = 'aa'
  do i = 1, n
    call mark(words, i)
    b(i) = iachar(words(i)(1:1))
  end do
  print *, sum(b)
  view => a
  call through_element(a(5))
  k = 4
  do i = 1, n
    if (i == 150) view(k) = 99
    b(i) = a(k)
  end do
  print *, a(5), sum(b)
  p = pair(0, 0)
  do i = 1, n
    p%x = i
    associate (same => p)
      b(i) = same%x
    end associate
  end do
  print *, sum(b)
  call through_saved(1)
  z = 0
  y = 0
  do concurrent (i = 1:n)
    if (i == 7) z%re = i
    if (i == 190) z%im = i
    call negate_once(i, y)
  end do
  print *, z, sign(1.0, y)
contains
  pure subroutine negate_once(i, y)
    integer, intent(in) :: i
    real, intent(inout) :: y
    if (i == 77) y = -y
  end subroutine
end program

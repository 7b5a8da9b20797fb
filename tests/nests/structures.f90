! flags: -acc -stdpar=gpu
! A structure is one variable, whichever of its parts and whichever name for them a loop uses.
program structures
  implicit none
  type base
    integer :: a, b
  end type
  type, extends(base) :: middle
    integer :: c
  end type
  type, extends(middle) :: top
    type(base) :: inner
  end type
  type(top) :: e
  character(4) :: word
  integer :: got(500), i
  e = top(1, 2, 3, base(4, 5))
  do concurrent (i = 1:500)
    e%base = base(i, 2 * i)
    got(i) = e%a + e%middle%b + e%c
  end do
  if (any(got /= [(3 * i + 3, i = 1, 500)])) error stop 1
  !$acc kernels
  e%inner = base(6, 7)
  got = e%inner%a
  do i = 1, 500
    word = 'abc'
    word(2:2) = achar(48 + mod(i, 10))
    got(i) = got(i) + index(word, '3')
  end do
  !$acc end kernels
  if (e%inner%b /= 7 .or. word /= 'a0c' .or. sum(got) /= 3100) error stop 2
  do concurrent (i = 1:500)
    word = 'xyz'
    word(4:4) = achar(48 + mod(i, 7))
    got(i) = index(word, '0')
  end do
  if (word(:3) /= 'xyz' .or. sum(got) /= 4 * 71) error stop 3
  print *, 'PASS'
end program

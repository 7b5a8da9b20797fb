! Under -gpu=managed, SOURCE= and MOLD= may be expressions of any type, and constructors call no defined assignment.
! needs: gfortran-host
! flags: -stdpar
module managed_shapes
  implicit none
  integer :: assignments = 0, finals = 0
  type :: base
    integer :: id = 7
  end type
  type, extends(base) :: counted
  contains
    final :: count_final
  end type
  type :: holder
    class(base), allocatable :: item
  end type
  type :: anything
    class(*), allocatable :: items(:)
  end type
  type :: state
    real, allocatable :: x(:)
  contains
    procedure :: assign_state
    generic :: assignment(=) => assign_state
  end type
  type :: sized(n)
    integer, len :: n
    integer :: values(n)
  end type
contains
  subroutine count_final(object)
    type(counted) :: object
    finals = finals + 1
  end subroutine

  subroutine assign_state(to, from)
    class(state), intent(out) :: to
    class(state), intent(in) :: from
    assignments = assignments + 1
    to%x = from%x
  end subroutine

  function bases(n) result(made)
    integer :: n
    class(base), allocatable :: made(:)
    allocate (made(n))
    made%id = n
  end function

  function one_counted() result(made)
    class(base), allocatable :: made
    allocate (counted :: made)
  end function
end module

program from_expressions
  use managed_shapes
  implicit none
  character(:), allocatable :: text, other
  character(:, 4), allocatable :: wide
  class(base), allocatable :: many(:), more(:), single
  type(holder), allocatable :: holders(:)
  type(anything), allocatable :: mixed(:)
  type(sized(:)), allocatable :: long
  type(state) :: now
  type(state), allocatable :: first, second
  integer :: i, status
  i = 5
  allocate (text, other, source=repeat('ab', i), stat=status)
  if (status /= 0 .or. text /= 'ababababab' .or. len(other) /= 10) error stop 1
  allocate (text, source=repeat('c', i), stat=status)
  if (status == 0) error stop 2
  wide = 4_'wide'
  if (wide /= 4_'wide' .or. kind([4_'a', 4_'b']) /= 4) error stop 3
  allocate (many(3), source=bases(3))
  allocate (more(2), mold=bases(2))
  if (any(many%id /= 3) .or. any(more%id /= 7)) error stop 4
  allocate (single, source=one_counted())
  if (finals /= 1) error stop 5
  call wrap(many(1))
  if (holders(1)%item%id /= 3) error stop 6
  allocate (mixed(1))
  allocate (mixed(1)%items, source=['first', 'later'])
  select type (items => mixed(1)%items)
  type is (character(*))
    if (items(2) /= 'later') error stop 7
  end select
  allocate (sized(100) :: long)
  long%values = 2
  if (sum(long%values) /= 200) error stop 8
  now = state([1.0, 2.0])
  allocate (first, second, source=state([3.0, 4.0]))
  do concurrent(i=1:2)
    now%x(i) = now%x(i) + first%x(i)*second%x(i)
  end do
  if (assignments /= 1 .or. any(now%x /= [10, 18])) error stop 9
  print '(a)', 'PASS'
contains
  subroutine wrap(item)
    class(base) :: item
    select type (item)
    class is (base)
      holders = [holder(item)]
    end select
  end subroutine
end program

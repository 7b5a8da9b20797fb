module tallies
  implicit none
  integer :: history(4) = 0
  integer, private :: calls = 0
contains
  subroutine tally(step)
    integer, intent(in) :: step
    calls = calls + 1
    history(1 + mod(step, 4)) = calls
  end subroutine
end module

module physics
  implicit none
  private
  public :: flux, squared, marked, report, drain, save_to, gas, twice, bounds
  integer, parameter :: wp = kind(1d0), factor = 3
  real(wp), parameter :: secret_constant = 1.2345_wp
  real(wp) :: bounds(5000)
  type gas
    real(wp) :: gamma = 2
  contains
    procedure :: pressure
  end type
  type secret_type
    integer :: count
  end type
  interface twice
    module procedure twice_real
  end interface
contains
  real(wp) function flux(x)
    real(wp), intent(in) :: x
    flux = helper(x) + 1 ! a secret_comment
  end function

  real(wp) function helper(x)
    real(wp), intent(in) :: x
    helper = factor * x
  end function

  pure real(wp) function squared(x)
    real(wp), intent(in) :: x
    squared = x * x
  end function

  real(wp) function marked(x)
    !$acc routine seq
    real(wp), intent(in) :: x
    marked = x - 7
  end function

  real(wp) function pressure(self, x)
    class(gas), intent(in) :: self
    real(wp), intent(in) :: x
    pressure = self%gamma * x
  end function

  real(wp) function twice_real(x)
    real(wp), intent(in) :: x
    twice_real = 2 * x
  end function

  pure real(wp) function secret_function(x)
    real(wp), intent(in) :: x
    secret_function = x * secret_constant
  end function

  subroutine report(step)
    use tallies, only: tally
    integer, intent(in) :: step
    character(*), parameter :: secret_local = 'secret_text'
    type(secret_type) :: secret_object
    character(40) :: secret_line
    secret_object%count = step
    open (10, status='scratch')
    write (10, *) secret_local, secret_function(bounds(1)), secret_object%count
    close (10)
    call tally(step)
  end subroutine

  subroutine drain(a, total)
    real(wp) :: a(*), total
    flush (6)
    total = a(1) + bounds(1)
    a(2) = -1
    bounds(2) = -2
  end subroutine

  subroutine save_to(a)
    real(wp) :: a(:)
    rewind 10
    call secret_library(a)
  end subroutine
end module

subroutine secret_library(a)
end subroutine

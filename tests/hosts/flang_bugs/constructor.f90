module shapes
  type stencil
    integer :: weight(-1:1)
  end type
  type, extends(stencil) :: named_stencil
    integer :: tag
  end type
end module

use shapes
type(named_stencil) :: s
integer :: weights(3)
weights = [3, 5, 7] + command_argument_count()
s = named_stencil(2*weights, 1)
if (any(s%weight /= [6, 10, 14])) error stop 'misplaced'
print '(a)', 'PASS'
end

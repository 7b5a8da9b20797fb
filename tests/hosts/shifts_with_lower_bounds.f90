! Transformational intrinsics read an array from its own lower bound, which flang 22 forgets when it inlines them.
! flags: -O2
type cell
  integer :: ring(-2:1)
end type
type(cell) :: c
integer :: ring(0:3), shifted(4)
ring = [10, 20, 30, 40] + command_argument_count()
c%ring = ring
shifted = cshift(ring, 1)
if (any(shifted /= [20, 30, 40, 10])) error stop 'cshift'
shifted = eoshift(c%ring, 1)
if (any(shifted /= [20, 30, 40, 0])) error stop 'eoshift'
if (any(reshape(c%ring, [2]) /= [10, 20])) error stop 'reshape'
print '(a)', 'PASS'
end

use iso_c_binding
type, bind(c) :: quotient
  integer(c_int) :: whole, rest
end type
interface
  type(quotient) function div(a, b) bind(c)
    import
    integer(c_int), value :: a, b
  end function
end interface
type(quotient) :: q
q = div(17, 5)
if (q%whole /= 3 .or. q%rest /= 2) error stop 'garbage'
print '(a)', 'PASS'
end

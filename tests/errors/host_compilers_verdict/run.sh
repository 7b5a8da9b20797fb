# A mistake that only the host compiler sees is reported in its words, without what it then says of generated code.
. "$PROJECT/tests/driver/helpers.sh"

cat >shapes.cuf <<'END'
module shapes
  type point
    real :: x
  end type
  type point
    real :: x
  contains
    procedure, nopass :: zero
    generic :: length => zero
  end type
  real, device :: a(4)
contains
  real function zero()
    zero = 0
  end function
end module
END
refused 'shapes.cuf:5:' "$CUFC" -c shapes.cuf
lacks refusal.txt 'cufc_'

printf '%s\n' 'implicit none' 'real :: a(99)' 'do unknown = 1, 99' 'a(1) = 0' 'end do' 'end' >index.f90
refused 'index.f90:3:' "$CUFC" --offload -c index.f90

printf '%s\n' 'real, device :: a(4)' 'integer(1), parameter :: n = 300' 'a = n' 'end' >overflow.cuf
refused 'overflow.cuf:2:' "$CUFC" -c overflow.cuf
echo PASS

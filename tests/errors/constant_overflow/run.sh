# Device code never gets another value for an integer constant than the host: what overflows is refused at its line.
. "$PROJECT/tests/driver/helpers.sh"

write() { # DECLARATION STATEMENT
  cat >sizes.cuf <<END
module sizes
  integer, parameter :: side = 2048, sides(3) = side
  $1
contains
  attributes(host, device) subroutine get(o)
    integer(8) :: o
    $2
  end subroutine
  attributes(global) subroutine fetch(o)
    integer(8) :: o
    call get(o)
  end subroutine
end module
use sizes
integer(8) :: on_host
integer(8), device :: on_device
call get(on_host)
call fetch<<<1, 1>>>(on_device)
if (on_host /= on_device) error stop 'two values'
print '(a)', 'PASS'
end
END
}

while IFS='|' read -r line declaration statement; do
  write "$declaration" "$statement"
  refused "sizes.cuf:$line:.*overflows integer" "$CUFC" -fno-range-check -c sizes.cuf
done <<'END'
3|integer(8), parameter :: c = side * side * side|o = c
3|integer, parameter :: c = side * side * side|o = c
3|integer, parameter :: c = side**3 / 4096|o = c
3|integer, parameter :: c = mod(side * side * side, 7)|o = c
3|integer(8), parameter :: c = product(sides)|o = c
3|real, parameter :: c(2) = [1, huge(1) + 1]|o = c(2)
3|logical, parameter :: c = huge(1) + 1 > 0|o = merge(1, 2, c)
3|integer(1), parameter :: c = 100_1 + 100_1|o = c
3|integer, parameter :: c = abs(-huge(1) - 1)|o = c
3|integer, parameter :: c = nint(3e9)|o = c
7||o = 1_8 + side * side * side
END

# gfortran's own module files hold the true value.
echo 'module plain; integer, parameter :: side = 2048, cells = side * side * side; end' >plain.f90
echo 'use plain; integer(8), device :: o(1)
!$cuf kernel do
do i = 1, 1; o(i) = cells; end do; end' >user.cuf
$FC -c plain.f90
"$CUFC" --version | grep -q flang || refused 'user.cuf:3:.*overflows integer' "$CUFC" -c user.cuf

# The two agree where an overflow is undone, where the result keeps its kind, and where only the host uses it.
while IFS='|' read -r declaration statement; do
  write "$declaration" "$statement"
  "$CUFC" -fno-range-check sizes.cuf -o sizes
  passes ./sizes
done <<'END'
integer, parameter :: c = 2**31 - 1|o = c
integer, parameter :: c = 1103515245 * 3|i = 5; o = ieor(i, c)
integer(8), parameter :: c = side * side * side|o = side
integer(8), parameter :: c = int(side, 8)**3|o = c
END
echo PASS

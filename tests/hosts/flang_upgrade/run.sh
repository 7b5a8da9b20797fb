# needs: flang-new-19
# flang's module files stay usable when the cudafor beneath them changes, as it does with each release.
. "$PROJECT/tests/driver/helpers.sh"
export CUFC_FC=flang-new-19 XDG_CACHE_HOME="$PWD/cache"

mkdir earlier library
cp -R "$(dirname "$TESTED_CUFC")/../bin" "$(dirname "$TESTED_CUFC")/../lib" earlier
rm -f earlier/lib/cufc/modules/flang/built_by
sed -i '0,/^ *implicit none/s//&\n  integer, parameter, private :: since_dropped = 1/' earlier/lib/cufc/modules/flang/cudafor.f90

cat >bottom.cuf <<'END'
module bottom
  use cudafor
  type(dim3) :: block = dim3(2, 1, 1)
  integer, device, allocatable :: a_d(:)
contains
  attributes(global) subroutine mark(a)
    integer :: a(*)
    a(threadIdx%x) = threadIdx%x
  end subroutine
end module
END
printf 'module middle\nuse bottom\nend\n' >middle.cuf
printf 'module top\nuse middle\ninteger, parameter :: total = 3\nend\n' >top.f90
cat >main.cuf <<'END'
use cudafor
use top
allocate (a_d(2))
call mark<<<1, block>>>(a_d)
if (sum(a_d) == total) print '(a)', 'PASS'
end
END
earlier/bin/cufc -c -J library bottom.cuf
earlier/bin/cufc -c -I library middle.cuf
lacks library/bottom.mod "$(sed -n '1s/.*sum://p' "$("$CUFC" --modules)/cudafor.mod")"
cksum library/bottom.mod middle.mod >before.txt

"$CUFC" -c -I library top.f90
"$CUFC" -I library main.cuf top.o middle.o bottom.o
passes ./a.out
cksum library/bottom.mod middle.mod | diff before.txt -

# A module that really is stale is still refused.
sed -i 's/dim3(2, 1, 1)/&, other/' bottom.cuf
earlier/bin/cufc -c -J library bottom.cuf
refused 'error' "$CUFC" -c -I library top.f90
echo PASS

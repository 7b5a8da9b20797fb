# A module is stale only if one beneath it has changed, not if that was compiled again in another way.
. "$PROJECT/tests/driver/helpers.sh"
! "$CUFC" --version | grep -q flang || exit 77 # it refuses any change to a file beneath

write_base() { # SIZE FACTOR
  cat >base.f90 <<END
module base
  use iso_c_binding
  private :: hidden
  integer(c_int), parameter :: cells = $1
  type hidden
    integer :: count = 1
  end type
  type grid
    type(hidden) :: part
  end type
  real, allocatable :: depth(:)
contains
  real function scaled(x)
    scaled = $2 * x
  end function
end module
END
}
echo 'module middle; use base; end' >middle.f90
echo 'module top; use middle; real, device :: a(cells); end' >top.cuf
echo 'use top; a = 0; end' >user.cuf
is_fresh() { "$CUFC" -fsyntax-only user.cuf 2>messages.txt && [ ! -s messages.txt ] || die "$1: $(cat messages.txt)"; }
is_stale() { refused "is stale: module '$1'" "$CUFC" -fsyntax-only user.cuf; }
compile() { "$CUFC" -fsyntax-only "$@"; }

write_base 8 2
cp base.f90 renamed.f90
for first in -O0 --offload; do
  compile $first base.f90
  compile -cuda middle.f90 top.cuf
  for flags in -O0 -cuda -acc '--offload -fwrapv' -stdpar; do
    # shellcheck disable=SC2086
    compile $flags renamed.f90
    is_fresh "$flags after $first"
  done
done

write_base 8 3
compile --offload base.f90
is_stale base
compile -cuda middle.f90
is_stale middle
compile top.cuf
write_base 9 3
compile -cuda base.f90
is_stale base
compile -cuda middle.f90
is_stale middle

# Device code that has only moved to other lines is the same; one that was edited is not.
write_middle() { printf 'module middle\nuse base\ncontains\n%b\nattributes(device) function f(x)\nf = %s\nend\nend\n' "$@" >middle.cuf; }
write_middle '' x
compile middle.cuf top.cuf
write_middle '! a comment\n' x
compile middle.cuf
is_fresh 'a comment'
write_middle '' -x
compile middle.cuf
is_stale middle
echo PASS

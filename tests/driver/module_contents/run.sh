# A module file holds the source that other files need, and no more: nothing here that is named `secret`.
. "$PROJECT/tests/driver/helpers.sh"

# holds_bodies FLAGS PATTERN...: of the three kinds of procedure, just those with these statements are there.
holds_bodies() {
  # shellcheck disable=SC2086
  "$CUFC" $1 -c physics.f90
  shift
  "$CUFC" --show-summary=physics.mod >summary.txt
  lacks summary.txt secret
  [ "$(grep -oE 'helper = |squared = |marked = ' summary.txt | tr -d ' =' | paste -sd ' ' -)" = "$*" ] ||
    die "wanted the bodies of '$*' in: $(cat summary.txt)"
}

holds_bodies -cuda
holds_bodies -stdpar squared
holds_bodies -acc squared marked
holds_bodies '-acc --offload' helper squared marked
holds_bodies '-acc --offload --module-bodies=marked' marked
"$CUFC" --offload -Minfo main.f90 physics.o -o main 2>info.txt
holds info.txt 'main.f90:9: not offloaded'
CUFC_OFFLOAD=always passes ./main

holds_bodies --offload helper squared marked
"$CUFC" --offload -Minfo main.f90 physics.o -o main 2>info.txt
grep -n ' ! ' main.f90 | while IFS=: read -r line text; do holds info.txt "main.f90:$line: ${text##*! }"; done
export CUFC_OFFLOAD=always
passes ./main
# What `report` uses is known without its body, so the time loop leaves its arrays on the device.
CUFC_PROFILE=1 ./main >profile.txt 2>&1
holds profile.txt 'b: device to host +1 '

# Compiled again with no offloading, even by the host compiler alone, a module loses its bodies.
echo 'module lone; contains; function secret(x); secret = x; end; end' >lone.f90
"$CUFC" --offload -c lone.f90
$FC -c lone.f90
[ -z "$("$CUFC" --show-summary=lone.mod)" ] || die 'an old summary has stayed'

"$CUFC" -c kernels.cuf
"$CUFC" --show-summary=kernels.mod >summary.txt
lacks summary.txt secret
holds summary.txt 'inner = 3'

refused 'physics.f90.*not a module file' "$CUFC" --show-summary=physics.f90
refused 'marked' "$CUFC" --module-bodies=none -c physics.f90
echo PASS

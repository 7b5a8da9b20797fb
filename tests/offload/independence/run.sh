# What is marked as offloaded is launched, what is marked as kept is not, and the answers are the plain compiler's.
. "$PROJECT/tests/driver/helpers.sh"

$FC loops.f90 -o plain
"$CUFC" --offload -Minfo loops.f90 -o offloaded 2>info.txt
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=1 ./offloaded 2>profile.txt | diff expected.txt -
grep -n '! offloaded' loops.f90 | while IFS=: read -r line text; do
  grep -q "loops.f90:$line: offloaded" info.txt || die "not offloaded: $text"
  # The size of an array with an indirect subscript is not known, so the host runs that loop.
  sed -n "$((line + 1))p" loops.f90 | grep -q pick || grep -qw "^loop.*loops.f90:$line" profile.txt ||
    die "not launched: $text"
done
grep -q "loops.f90:$(grep -n '! kept$' loops.f90 | cut -d: -f1): not offloaded.*temporary" info.txt ||
  die "a temporary of unknown size went to the device"
grep -n '! kept:' loops.f90 | while IFS=: read -r line text; do
  grep -q "loops.f90:$line: not offloaded.*'${text##*kept: }" info.txt || die "not kept: $text"
done
echo PASS

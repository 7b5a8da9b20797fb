. "$PROJECT/tests/driver/helpers.sh"

$FC -fno-automatic static.f -o plain
"$CUFC" --offload -fno-automatic -Minfo static.f -o offloaded 2>info.txt
./plain >expected.txt
CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
grep -q 'static.f:8: offloaded' info.txt || die "a local that is set anew kept a loop on the host: $(cat info.txt)"

# With the last of these the local is on the stack, and starts at zero in each call.
for flag in -O1 -finit-local-zero '-frecursive -finit-local-zero'; do
  # shellcheck disable=SC2086
  $FC -w $flag large.f90 -o plain && "$CUFC" --offload $flag large.f90 -o offloaded
  ./plain >expected.txt
  CUFC_OFFLOAD=always CUFC_PROFILE="trace$flag.json" ./offloaded | diff expected.txt -
done
[ "$(grep -c '"history: host to device"' trace-O1.json)" = 1 ] || die "the local moved for each call: $(grep copy trace-O1.json)"
echo PASS

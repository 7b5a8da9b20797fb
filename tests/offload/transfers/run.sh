# A time loop that touches its arrays only in offloaded loops copies them once, however many steps it takes.
. "$PROJECT/tests/driver/helpers.sh"

$FC heat.f90 -o plain
"$CUFC" --offload heat.f90 -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=trace.json ./offloaded | diff expected.txt -
count() { grep -c "$1" trace.json; }
[ "$(count '"site": "heat.f90:9"')" -ge 25 ] && [ "$(count '"cat": "loop"')" = 26 ] || die "not every loop was launched"
[ "$(count '"[uv]: host to device"')" = 2 ] || die "u and v did not go to the device once each: $(grep copy trace.json)"
[ "$(count 'device to host"')" = 1 ] || die "u did not come back once, and alone: $(grep copy trace.json)"

# Left to itself, it finds these loops too small even to start the device.
CUFC_PROFILE=1 ./offloaded 2>profile.txt | diff expected.txt -
lacks profile.txt heat.f90

$FC objects.f90 -o plain
"$CUFC" --offload objects.f90 -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=trace.json ./offloaded | diff expected.txt -
[ "$(count ': host to device"')" = 4 ] && [ "$(count ': device to host"')" = 2 ] ||
  die "the arrays moved more than once: $(grep copy trace.json)"

$FC plain_reports.f90 -o plain
"$CUFC" --offload plain_reports.f90 -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=trace.json ./offloaded | diff expected.txt -
[ "$(count ': host to device"')" = 2 ] && [ "$(count ': device to host"')" = 1 ] ||
  die "reports moved the arrays: $(grep copy trace.json)"

$FC plain_boundary.f90 -o plain
"$CUFC" --offload plain_boundary.f90 -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=trace.json ./offloaded | diff expected.txt -
[ "$(count '"u: host to device"')" = 1 ] && [ "$(count '"u: device to host"')" = 1 ] ||
  die "single elements moved their array: $(grep copy trace.json)"

$FC plain_scaling.f90 -o plain
"$CUFC" --offload plain_scaling.f90 -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=trace.json ./offloaded | diff expected.txt -
[ "$(count '"[uv]: host to device"')" = 2 ] && [ "$(count '"[uv]: device to host"')" = 1 ] ||
  die "a reduction or a constant moved the arrays: $(grep copy trace.json)"

$FC plain_norm.f90 -o plain
"$CUFC" --offload plain_norm.f90 -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always CUFC_PROFILE=trace.json ./offloaded | diff expected.txt -
[ "$(count '"u: host to device"')" = 1 ] && [ "$(count '"u: device to host"')" = 0 ] ||
  die "NORM2 moved its array: $(grep copy trace.json)"
echo PASS

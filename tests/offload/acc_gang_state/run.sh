"$CUFC" -acc -Minfo gangs.f90 -o gangs >messages 2>&1
./gangs
grep -n '! warned' gangs.f90 | cut -d: -f1 >expected
grep ': warning: ' messages | cut -d: -f2 | diff expected -
for line in $(grep -n '! parallel' gangs.f90 | cut -d: -f1) 11 15; do
  grep -q "^gangs.f90:$line: offloaded, parallel" messages
done
"$CUFC" -acc --check gangs.f90 -o checked 2>/dev/null
CUFC_DEVICE=cpu ./checked

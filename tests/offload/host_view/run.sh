# Each program prints the same with its loops on the device as without.
for name in stale unreached objects; do
  $FC $name.f90 -o plain
  "$CUFC" --offload $name.f90 -o offloaded
  ./plain >expected.txt
  CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
done
echo PASS

# Each program prints the same with its loops on the device as without.
for source in *.f90 *.f; do
  $FC "$source" -o plain
  "$CUFC" --offload "$source" -o offloaded
  ./plain >expected.txt
  CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
done
echo PASS

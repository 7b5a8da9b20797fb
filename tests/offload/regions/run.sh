# Each program prints the same with its directives as without.
for source in applications.f90 limits.f90 common.f; do
  $FC $source -o plain
  "$CUFC" -acc $source -o offloaded
  ./plain >expected.txt
  ./offloaded | diff expected.txt -
done
echo PASS

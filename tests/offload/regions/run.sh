# Each program prints the same with its directives as without.
for source in *.f90 *.f; do
  $FC "$source" -o plain
  "$CUFC" -acc -stdpar=gpu -gpu=nomanaged "$source" -o offloaded
  ./plain >expected.txt
  ./offloaded | diff expected.txt -
done
echo PASS

# Under --check and -Mbounds, a value of another shape than the variable ends the run.
for flag in --check -Mbounds; do
  "$CUFC" "$flag" shapes.cuf -o shapes
  ./shapes none
  for which in vector columns download computed reshaped source; do
    if ./shapes "$which" 2>errors; then exit 1; fi
    grep -q 'shapes.cuf:[0-9]*: .*cannot assign an array of shape' errors
  done
done
echo PASS

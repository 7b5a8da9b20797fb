# Each program prints the same with its directives as without, and -Minfo says of a loop what its comment does.
for source in *.f90; do
  $FC "$source" -o plain
  "$CUFC" -acc -gpu=nomanaged -Minfo "$source" -o offloaded 2>report.txt
  ./plain >expected.txt
  ./offloaded | diff expected.txt -
  grep -n ' ! is ' "$source" | sed 's/:.* ! is / /' | while read -r line verdict; do
    grep "^$source:$line: " report.txt | grep -q "$verdict" || { echo "$source:$line is not $verdict"; exit 1; }
  done
done
echo PASS

# The threads of a DO CONCURRENT share no scratch array. A race seldom shows on the CPU, so each loop's comment is a
# pattern for its report.
. "$PROJECT/tests/driver/helpers.sh"

for source in *.f90; do
  $FC "$source" -o plain
  "$CUFC" -stdpar=gpu -Minfo "$source" -o offloaded 2>info.txt
  ./plain >expected.txt
  ./offloaded | diff expected.txt -
  grep -n 'do concurrent' "$source" | while IFS=: read -r line text; do
    grep -q "$source:$line: .*${text##*! }" info.txt || die "wrong report for $text: $(cat info.txt)"
  done
done
echo PASS

# The threads of a DO CONCURRENT share no scratch array. A race seldom shows on the CPU, so each loop's comment is a
# pattern for its report.
. "$PROJECT/tests/driver/helpers.sh"

$FC scratch.f90 -o plain
"$CUFC" -stdpar=gpu -Minfo scratch.f90 -o offloaded 2>info.txt
./plain >expected.txt
./offloaded | diff expected.txt -
grep -n 'do concurrent' scratch.f90 | while IFS=: read -r line text; do
  grep -q "scratch.f90:$line: .*${text##*! }" info.txt || die "wrong report for $text: $(cat info.txt)"
done
echo PASS

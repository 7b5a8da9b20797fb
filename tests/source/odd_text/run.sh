# Whatever is in strings and paths stays text: in generated Fortran, C and assembly, and in summaries, traces and messages.
# needs: python3
. "$PROJECT/tests/driver/helpers.sh"

folder='a b'\''c"d\n $(x) `y` %s%n @z,=#;&!??/*/é'
mkdir -p "$folder/scratch"
mv text.cuf main.CUF "$folder"
export TMPDIR="$PWD/$folder/scratch"
"$CUFC" -g -gpu=cc90 -J "$folder" -c "$folder/text.cuf" -o "$folder/text.o"
"$CUFC" -acc -Mbounds -gpu=cc90 "$folder/main.CUF" "$folder/text.o" -o "$folder/main"
rmdir "$TMPDIR"

if CUFC_PROFILE=trace.json "$folder/main" >output.txt 2>errors.txt; then die 'the kernel did not stop'; fi
odd='it'\''s "%s%n" \n\ */ /* ??/ $1 @size é'
printf '%s\n' "$odd" '%d\ */ it'\''s "2' "@fetch(\"' \\2$odd" "$folder/main.CUF" >expected.txt
head -n 4 output.txt | diff - expected.txt
cat output.txt >>errors.txt
grep -F "$folder/text.cuf:8: " errors.txt | grep -F "ERROR STOP '%s \"\\\" */'" || die "$(cat errors.txt)"
python3 -c 'import json, sys; assert json.dumps(sys.argv[1] + "/main.CUF")[1:-1] in json.dumps(json.load(sys.stdin))' \
  "$folder" <trace.json
echo PASS

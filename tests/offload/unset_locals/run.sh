# A local that counts on -finit gets its value in offloaded loops too.
die() { echo "$1" && exit 1; }
! "$CUFC" --version | grep -q flang || exit 77 # it has no such flags

for flag in -finit-local-zero -finit-integer=5; do
  $FC $flag plain.f90 -o plain && ./plain >expected.txt
  "$CUFC" --offload -Minfo $flag plain.f90 -o offloaded 2>info.txt
  CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
  grep -n ' ! offloaded' plain.f90 | while IFS=: read -r line text; do
    grep -qF "plain.f90:$line: offloaded" info.txt || die "wrong report for $text: $(cat info.txt)"
  done
done

"$CUFC" -acc -stdpar=gpu -finit-integer=5 asked.f90 -o asked
./asked

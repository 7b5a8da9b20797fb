# A local that counts on -finit keeps a plain loop on the host, and gets a warning where the program asks for the device.
die() { echo "$1" && exit 1; }

for flag in -finit-local-zero -finit-integer=5; do
  $FC $flag plain.f90 -o plain && ./plain >expected.txt
  "$CUFC" --offload -Minfo $flag plain.f90 -o offloaded 2>info.txt
  CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
  grep -n ' ! ' plain.f90 | while IFS=: read -r line text; do
    grep -qF "plain.f90:$line: ${text##*! }" info.txt || die "wrong report for $text: $(cat info.txt)"
  done
done

"$CUFC" -c -acc -stdpar=gpu -finit-local-zero asked.f90 2>warnings.txt
[ "$(grep -c "asked.f90:[36]:.*warning: 'sometimes' may be used before" warnings.txt)" = 2 ] || die "$(cat warnings.txt)"
"$CUFC" -c -acc -stdpar=gpu asked.f90 2>warnings.txt
[ ! -s warnings.txt ] || die "a warning without the flag: $(cat warnings.txt)"
echo PASS

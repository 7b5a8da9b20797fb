. "$PROJECT/tests/driver/helpers.sh"

$FC -fno-automatic static.f -o plain
"$CUFC" --offload -fno-automatic -Minfo static.f -o offloaded 2>info.txt
./plain >expected.txt
CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
grep -q 'static.f:8: offloaded' info.txt || die "a local that is set anew kept a loop on the host: $(cat info.txt)"
echo PASS

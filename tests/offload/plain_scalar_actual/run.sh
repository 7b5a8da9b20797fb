$FC -std=legacy scalar.f -o plain
"$CUFC" --offload -std=legacy scalar.f -o offloaded
./plain >expected.txt
CUFC_OFFLOAD=always ./offloaded | diff expected.txt -
echo PASS

# Each loop reads or sets something in a roundabout way: by value, in a declaration, or under another name.
$FC recurrences.f90 -o plain
./plain >expected
"$CUFC" --offload -stdpar=gpu recurrences.f90 -o offloaded
CUFC_OFFLOAD=always ./offloaded | diff expected -
"$CUFC" --offload -stdpar=gpu --check recurrences.f90 -o checked
CUFC_DEVICE=cpu CUFC_OFFLOAD=always ./checked | diff expected -
echo PASS

$FC -c plain.f90
"$CUFC" copies.cuf plain.o -o copies
./copies
"$CUFC" -acc --offload loops.f90 plain.o -o loops
CUFC_OFFLOAD=always ./loops
"$CUFC" -acc --offload -fcheck=bounds loops.f90 plain.o -o loops
CUFC_OFFLOAD=always ./loops

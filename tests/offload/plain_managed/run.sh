"$CUFC" --offload -stdpar=gpu overlap.f90 -o overlap
CUFC_OFFLOAD=always ./overlap

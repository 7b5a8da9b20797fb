"$CUFC" --offload edges.f90 -o edges
CUFC_OFFLOAD=always ./edges

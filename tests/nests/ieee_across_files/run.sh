# The caller reads flags that loops in another file raise.
"$CUFC" --offload -stdpar=gpu -c work.f90
"$CUFC" --offload -stdpar=gpu main.f90 work.o -o main
CUFC_OFFLOAD=always ./main

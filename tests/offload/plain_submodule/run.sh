# A submodule sees the private names of a module that the host compiler alone compiled.
$FC -c parent.f90
"$CUFC" --offload -Minfo child.f90 parent.o -o main 2>info.txt
grep -q 'child.f90:4: offloaded' info.txt
CUFC_OFFLOAD=always ./main

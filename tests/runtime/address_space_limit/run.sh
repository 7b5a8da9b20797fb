# Under ulimit -v, device data and host data share the room, however many workers are asked for.
# needs: cpu
[ -z "${SANITIZED:-}" ] || exit 77 # a sanitizer reserves terabytes
$CUFC main.cuf -o plain
$CUFC --check main.cuf -o checked
printf 'real, device, allocatable :: a(:)\nallocate(a(9))\ncall look(a)\nend\n' >stray.cuf
printf 'subroutine look(a)\nreal a(9)\nprint *, a\nend\n' >look.f90
$CUFC stray.cuf look.f90 -o stray
ulimit -v 1024000
CUFC_PROTECT=0 CUFC_THREADS=128 ./plain
if CUFC_PROTECT=1 ./stray 2>errors; then exit 1; fi
grep -q 'host code touched' errors
CUFC_PROTECT=1 ./plain
./checked

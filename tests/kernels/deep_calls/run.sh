# Layers of procedures with automatic arrays, each of which calls the next in several places, compile quickly, and the
# launch still finds room for the deepest chain. Following every path would take 3**24 steps.

# layers PREFIX DIRECTIVE SIZE1 SIZE2 SIZE3: the sizes are those that each call passes on.
layers() {
  echo "module layers
contains
$1 subroutine layer0(x, n)
$2
  integer :: x, n, work(n)
  work = x
  x = work(n) + 1
end"
  for k in $(seq 24); do
    echo "$1 subroutine layer$k(x, n)
$2
  integer :: x, n, work(n)
  work = x
  if (mod(x, 3) == 0) call layer$((k - 1))(work(n), $3)
  if (mod(x, 3) == 1) call layer$((k - 1))(work(n), $4)
  if (mod(x, 3) == 2) call layer$((k - 1))(work(n), $5)
  x = work(n)
end"
  done
}

launch() {
  echo "attributes(global) subroutine top(x, n)
  integer :: x(3)
  integer, value :: n
  call layer24(x(threadIdx%x), n)
end
end
use layers
integer, device :: x(3)
x = [0, 1, 2]
call top<<<1, 3>>>(x, 40)
if (any(x /= [1, 2, 3])) error stop 'wrong values'
end"
}

loop() {
  echo "end
use layers
integer :: x(3) = [0, 1, 2], n
n = 40 + command_argument_count()
!\$acc parallel loop
do i = 1, 3
  call layer24(x(i), n)
end do
if (any(x /= [1, 2, 3])) error stop 'wrong values'
end"
}

{ layers 'attributes(device)' '' n n n && launch; } >same.cuf
{ layers 'attributes(device)' '' 'n + 1' 'n - 1' 'n / 2 + 20' && launch; } >different.cuf
{ layers '' '!$acc routine seq' n n n && loop; } >routines.f90
for program in same.cuf different.cuf routines.f90; do
  "$CUFC" -acc $program -o program
  ./program
done
"$CUFC" -gpu=cc90 -c same.cuf
echo PASS

# Flags that change what a statement means do so in device code too, by the file that the statement is in.
. "$PROJECT/tests/driver/helpers.sh"
export CUFC_OFFLOAD=always

# same_on_device FUNCTION FLAGS...: in a loop of a file without the flags, it gives what it does on the host.
same_on_device() {
  part=$1
  shift
  "$CUFC" -O2 --offload "$@" -c parts.f90
  "$CUFC" -O2 --offload -Minfo -DPART="$part" main.F90 parts.o -o main 2>info.txt
  holds info.txt 'main.F90:[0-9]*: offloaded'
  passes ./main
}

same_on_device fused -ffp-contract=off
for flag in -fpack-struct -fpack-derived -freal-4-real-8; do
  refused "$flag is not supported" "$CUFC" -acc $flag -c parts.f90
done
refused 'fno-default-double-8 is not supported' "$CUFC" -acc -r8 -fno-default-double-8 -c parts.f90
if "$CUFC" --version | grep -q flang; then # it lacks the others
  echo PASS
  exit
fi

same_on_device wrapped -fwrapv
same_on_device wrapped -fno-strict-overflow
same_on_device signed -fno-sign-zero
same_on_device divided -fcx-limited-range
same_on_device unset -finit-local-zero -finit-derived
same_on_device unset -finit-integer=-7 -finit-real=inf -finit-logical=true -finit-character=65 -finit-derived
"$CUFC" -O2 -fwrapv -finit-integer=3 -fmodule-private -r8 -fno-default-real-8 kernels.cuf -o kernels
passes ./kernels

# A count that -Msave keeps between calls is seen from a file without the flag.
"$CUFC" --offload -Msave -finit-local-zero -c parts.f90
"$CUFC" --offload -Minfo -DPART=counted -c main.F90 2>info.txt
holds info.txt "main.F90:6: not offloaded: in 'counted'.*calls"
echo PASS

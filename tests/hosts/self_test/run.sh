# A host compiler that claims an untested version is tested once, and refused with the cause if it fails.
# needs: gfortran-host
. "$PROJECT/tests/driver/helpers.sh"
export XDG_CACHE_HOME="$PWD/cache"
write_kernel_program squares.cuf

# pose NAME [LINE] makes a gfortran 99, which runs that line of shell after its work.
pose() {
  cat >"$1" <<END
#!/bin/sh
echo "\$*" >>'$PWD/$1.log'
case "\$*" in *-###*) $FC "\$@" 2>&1 | sed 's/^gcc version [0-9]*/gcc version 99/' >&2 && exit ;; esac
$FC "\$@" || exit
for word; do [ "\${previous:-}" != -o ] || output=\$word; previous=\$word; done
${2:-}
END
  chmod +x "$1"
}

pose sound
for job in 1 2 3; do
  mkdir $job
  (cd $job && "$CUFC" --host=../sound ../squares.cuf && passes ./a.out && touch passed) &
done
wait
ls 1/passed 2/passed 3/passed
"$CUFC" --host=./sound squares.cuf 2>messages.txt
[ ! -s messages.txt ] || die "$(cat messages.txt)"
[ "$(grep -c -- '-o checks' sound.log)" = 1 ] || die "the self-test did not run just once"

# Each of these has the same version as the sound one, whose verdict must not stand for it.
pose packed
sed -i 's/"$@" || exit/-fpack-derived &/' packed
refused "'.*packed' is gfortran 99\.[0-9]+, .* fails the self-test: .*laid out as in C|fails the self-test: .*rejects the host code" \
  "$CUFC" --host=./packed squares.cuf -o refused
[ ! -e refused ]
"$CUFC" --host=./packed --no-self-test -c squares.cuf

# shellcheck disable=SC2016 # for the wrapper to expand
pose own_free 'case $output in *host.o) objcopy --redefine-sym free=__libc_free "$output" ;; esac'
refused 'fails the self-test: cufc assumes that .*(free\(\)|descriptors)' "$CUFC" --host=./own_free --libs

pose new_format '[ ! -f cufc_self_test_plain.mod ] || echo "GFORTRAN module version '\''99'\''" | gzip >cufc_self_test_plain.mod'
refused 'fails the self-test: cufc cannot read its module files' "$CUFC" --host=./new_format squares.cuf
holds refusal.txt 'module version 99'

# On a login node, the programs may be for another machine.
# shellcheck disable=SC2016
pose cross 'case $output in control | checks) echo foreign >"$output" ;; esac'
"$CUFC" --host=./cross -c squares.cuf 2>messages.txt
holds messages.txt 'warning: .*gfortran 99.*do not run on this machine'
"$CUFC" --host=./cross -c squares.cuf 2>messages.txt
[ ! -s messages.txt ] || die "$(cat messages.txt)"
echo PASS

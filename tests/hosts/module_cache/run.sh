# cufc's modules are built once for a host compiler that make did not see, and the installation is left as it is.
# needs: gfortran-host
. "$PROJECT/tests/driver/helpers.sh"
installed=$(dirname "$TESTED_CUFC")/../lib
write_kernel_program squares.cuf
cat >other <<END
#!/bin/sh
echo "\$*" >>'$PWD/calls.log'
exec $FC -fno-ident "\$@"
END
chmod +x other
touch start
export CUFC_FC="$PWD/other"

# The home cannot hold a cache, and a user's own module of one of our names lies in the way.
mkdir 'scratch space' own
export XDG_CACHE_HOME=/dev/null TMPDIR="$PWD/scratch space"
cd own
printf 'module cufft\nend\n' >cufft.f90
$FC -c cufft.f90
for job in 1 2 3; do "$CUFC" -J $job ../squares.cuf -o squares$job & done
wait
for job in 1 2 3; do passes ./squares$job; done
cd ..
[ "$(grep -c -- '-c cudafor.f90' calls.log)" = 1 ] || die "the modules were not built just once"
modules=$("$CUFC" --modules)
case $modules in "$TMPDIR"/*) ;; *) die "the modules are in $modules" ;; esac
[ -z "$(find "$installed" -newer start)" ] || die "the installation has changed"

# Plain code can use them, and a cache that has been swept is filled again.
export XDG_CACHE_HOME="$PWD/cache"
mkdir -p cache/cufc
mv "$(dirname "$modules")" cache/cufc/hosts
rm "$("$CUFC" --modules)/cudafor.mod"
cat >plain.f90 <<'END'
use cudafor
if (cudaGetErrorString(cudaDeviceSynchronize()) == 'no error') print '(a)', 'PASS'
end
END
# shellcheck disable=SC2046 # a list of words
$FC -I"$("$CUFC" --modules)" plain.f90 $("$CUFC" --libs) -o plain
passes ./plain

# Others could put code into a folder that they can write.
chmod 777 cache/cufc/hosts
mkdir -m 777 "$TMPDIR/cufc-hosts-$(id -u)"
refused 'can write in neither .*set XDG_CACHE_HOME' "$CUFC" -c squares.cuf
echo PASS

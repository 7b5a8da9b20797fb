# Module files, objects, libraries and a program that cufc 0.1.0 built work with today's compiler and runtime.
# needs: xz
. "$PROJECT/tests/driver/helpers.sh"
skip() {
  echo "$1"
  exit 77
}
[ "$(uname -m)" = x86_64 ] || skip 'the stored files are for x86-64'
mkdir built
tar -xJf built.tar.xz -C built
lib=$(dirname "$TESTED_CUFC")/../lib
nm -g --defined-only "$lib"/libcufc*.so.0 "$lib/libcufc_static.a" | awk 'NF == 3 { print $3 }' >defined.txt
! grep -vxFf defined.txt built/entries.txt || die 'old objects may call these, which the runtime has lost'

export CUFC_OFFLOAD=always LD_LIBRARY_PATH="$PWD/built:$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
! ldd built/main 2>&1 | grep -q 'GLIBC.*not found' || skip 'the stored files need glibc 2.34'
passes built/main

echo 'use sizes; end' >probe.f90
$FC -fsyntax-only -I built probe.f90 || skip "the host compiler cannot read gfortran 12's module files"
"$CUFC" -I built -c negating.cuf
"$CUFC" -I built -acc --offload -gpu=nomanaged -Minfo -c main.cuf 2>info.txt
holds info.txt "main.cuf:$(grep -n '! offloaded' main.cuf | cut -d: -f1): offloaded"
lacks info.txt warning

"$CUFC" main.o negating.o built/fields.o built/librest.a -o with_objects
passes ./with_objects
"$CUFC" main.o negating.o built/fields.o built/librest.a -static-libcufc -o with_static_runtime
passes ./with_static_runtime
"$CUFC" main.o negating.o -L built -lold -o with_shared_library
passes ./with_shared_library
echo PASS

# needs: flang-new-19
# Host compilers that cufc does not know are refused, and flang's complaints quote the user's source.
. "$PROJECT/tests/driver/helpers.sh"

write_kernel_program squares.cuf
printf '#!/bin/sh\necho "ifx (IFX) 2025.0.0"\n' >ifx
chmod +x ifx
touch squares.o
for arguments in squares.cuf squares.o --libs; do
  refused "'./ifx' is not gfortran or flang" "$CUFC" --host=./ifx $arguments
done

cat >wrong.cuf <<'END'
real, device :: a_d(2)
stop a_d(1)
end
END
refused '^wrong.cuf:2:[0-9]+: error: ' "$CUFC" --host=flang-new-19 -c wrong.cuf
holds refusal.txt '^ +stop a_d\(1\)$'
lacks refusal.txt 'cufc[-_]'

"$CUFC" --host=flang-new-19 -Wall -r8 -i8 -g3 -Og -Mbounds squares.cuf -lm -o squares 2>warnings.txt
passes ./squares
holds warnings.txt 'flang has nothing like -fcheck=bounds'
[ "$(wc -l <warnings.txt)" = 1 ] || die "$(cat warnings.txt)"
echo PASS

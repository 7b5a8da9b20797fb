# Formatted output from a kernel matches the host compiler's, to the character.
$CUFC -o report report.cuf
./report >device.txt
./report host >host.txt
grep -q 'complex  1.0 -2.5 end' device.txt
# The standard leaves the width of G0's exponent to the compiler, and libgfortran has changed it.
for side in host device; do sed -E '/, text, T$/s/(E[-+])0+/\1/g' $side.txt >$side.compared; done
diff host.compared device.compared
echo PASS

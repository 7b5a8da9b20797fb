# Real and complex named constants have the same bits on the host and on the device.
# needs: python3
left_out=
if "$CUFC" --version | grep -q flang; then left_out='sum dot_product'; fi # it adds in another way
./generate.py 1 300 $left_out >constants.cuf
"$CUFC" constants.cuf -o constants
./constants

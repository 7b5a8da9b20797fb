# Real and complex named constants have the same bits on the host and on the device.
# needs: python3
in_degrees='sind cosd tand asind acosd atand atan2d' left_out=
if "$CUFC" --version | grep -q flang; then
  left_out="sum dot_product $in_degrees" # it adds in another way, and does not evaluate the others
elif [ "$($FC -dumpversion | cut -d. -f1)" -lt 16 ]; then
  left_out=$in_degrees # older versions may round these in several steps
fi
./generate.py 1 300 $left_out >constants.cuf
"$CUFC" constants.cuf -o constants
./constants

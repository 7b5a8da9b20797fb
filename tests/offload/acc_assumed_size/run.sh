# An assumed-size array is on the device only if its start is, or a section that a clause has named of it.
"$CUFC" -acc -gpu=nomanaged marks.f90 -o marks
for way in after_neighbour after_shorter_loop; do
  if ./marks $way 2>errors.txt; then exit 1; fi
  grep -q "marks.f90:.*'a' is assumed-size" errors.txt
done
./marks named

# The CPU back end may happen to keep the order, so --check looks for the race too.
"$CUFC" -acc --check ordered.f90 -o checked
CUFC_DEVICE=cpu ./checked
"$CUFC" -acc ordered.f90 -o ordered
./ordered

# The rows of a recurrence are not launched one by one, though the statement before them leaves the array on the device.
"$CUFC" -O2 --offload sweeps.f90 -o sweeps
env -u CUFC_OFFLOAD CUFC_PROFILE=trace.json ./sweeps
grep '"cat": "loop"' trace.json | grep -q 'sweeps.f90:8"'
[ "$(grep -c '"cat": "loop"' trace.json)" -lt 5000 ]
echo PASS

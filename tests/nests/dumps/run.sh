# --dump prints the forms that it is asked for, and no others.
"$CUFC" --offload --dump=tree -c recurrence.f90 >tree
grep -q 'line 5: a(i, j) = a(i - 1, j)' tree
grep -q 'symbol a: real(4), rank 2' tree
[ "$(grep -c '^nest\|^function' tree)" = 0 ]

"$CUFC" --offload --dump=nest,ir -c recurrence.f90 >rest
grep -qF 'dependence (<) from a(i, j) to a(i - 1, j)' rest
grep -qF 'reduction(+:s)' rest
grep -q '^function .*after lowering' rest
grep -q '^function .*after guard' rest
echo PASS

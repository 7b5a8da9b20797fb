# Routines in other files that their callers know only by ROUTINE(name), and one that says why it cannot be called.
"$CUFC" -acc -c common.f 2>report.txt
grep -q "common.f:1:.*cannot call 'scaled'.*COMMON" report.txt
"$CUFC" -acc -gpu=nomanaged main.f90 routines.f twice.f -o main
./main
"$CUFC" -acc -gpu=nomanaged tables.f90 users.f90 weighted.f90 declared.f90 -o declared 2>report.txt
grep -q "weighted.f90:7:.*cannot call 'stranded' unless 'undeclared'" report.txt
./declared

# A namelist is the first to touch managed variables, of which the reader sees only the group.
# Their module compiles without a warning.
cat >settings.cuf <<'END'
module settings
  integer, managed :: steps = 5, kept = 9
  real, managed :: weights(2)
  namelist /input/ steps, weights, kept
end module
END
cat >main.cuf <<'END'
program main
  use settings, only: input
  implicit none
  real, managed :: dt
  namelist /own/ dt
  character(60) :: text = '&input steps=7, weights=1,2 /'
  character(200) :: echo(6)
  read(text, nml=input)
  text = '&own dt=0.5 /'
  read(text, own)
  echo = ''
  write(echo, nml=input)
  if (all(index(echo, '9') == 0)) error stop 1
  block
    use settings, only: steps
    if (steps*dt == 3.5) print '(a)', 'PASS'
  end block
end program
END
"$CUFC" -Wall -c settings.cuf 2>warnings
test ! -s warnings
"$CUFC" main.cuf settings.o -o main
./main

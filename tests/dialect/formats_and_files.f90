! Variable format expressions, and older spellings in OPEN and in expressions.
program main
  implicit none
  character(40) :: text
  integer :: n, width, got(3), bytes
10 format('<', <n - 1>(i<width>, ','), i<width + 1>, '>')
  n = 3
  width = 2
  write(text, '(<n>i<2*width>, "<n>")') 1, 2, 3
  if (text <> '   1   2   3<n>') error stop 1
  if (n > 0) write(text, fmt=10) 4, 5, 6
  if (text /= '< 4, 5,  6>') error stop 2
  if (n + 'ff'x /= 258 .or. z'10'*width /= 32) error stop 3

  open(11, name='numbers', type='replace', form='binary')
  write(11) 7, 8
  close(11)
  open(11, file='numbers', form='BINARY', access='append')
  write(11) 9
  close(11)
  open(11, file='numbers', access='sequential', form='binary', readonly)
  read(11) got
  close(11)
  inquire(file='numbers', size=bytes)
  if (all(got == [7, 8, 9]) .and. bytes == 12) print '(a)', 'PASS'
end program

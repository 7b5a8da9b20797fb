submodule (parent) child
contains
  module procedure add
    do i = 1, n
      p(i)%x = p(i)%x + table(i) * weights(i)%w
    end do
    table = table + 1
  end procedure
end submodule

program main
  use parent
  type(point) :: p(100)
  table = 0
  p%x = table
  call add(p)
  call add(p)
  if (any(p%x /= 14)) error stop
  print '(a)', 'PASS'
end program

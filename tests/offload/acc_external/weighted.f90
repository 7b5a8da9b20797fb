function weighted(i)
  use tables
  !$acc routine seq
  weighted = factor * weights(mod(i, 3))
end function

function stranded(i)
  use tables
  !$acc routine seq
  stranded = undeclared(i)
end function

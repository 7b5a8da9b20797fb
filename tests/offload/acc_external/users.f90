subroutine deposit(i)
  use tables
  !$acc routine seq
  !$acc routine(weighted) seq
  grid(2, i) = weighted(i) + offset
end subroutine

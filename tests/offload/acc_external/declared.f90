! Its routines use module data that it cannot see, and that is allocated anew.
subroutine deposit_all(first, last)
  !$acc routine(deposit) seq
  !$acc parallel loop
  do i = first, last
    call deposit(i)
  end do
end subroutine

program declared
  use tables
  implicit none
  integer :: n, i

  do n = 100, 300, 100
    allocate (grid(2, -1:n), source=0.0)
    factor = n
    weights = [1, 2, 3]
    offset = n / 100
    !$acc update device(factor, weights, grid)
    factor = 0
    call deposit_all(0, n)
    if (any(grid /= 0)) error stop 'the routine wrote to the host'
    !$acc update self(grid)
    if (any(grid(2, 0:) /= [(n * (1 + mod(i, 3)) + offset, i=0, n)]) .or. any(grid(1, :) /= 0)) error stop 'wrong'
    deallocate (grid)
  end do
  print '(a)', 'PASS'
end program

program large
  implicit none
  integer, parameter :: n = 4000000
  type state
    real :: values(n)
  end type
  type(state) :: whole
  real :: first(n), second, shared_block(4), alias(4), kept(2)
  real, save :: saved(3)
  integer :: mine, seen(2), i
  dimension second(n)
  common /block/ shared_block
  equivalence (alias, shared_block)
  save kept
  !$omp threadprivate(mine)

  !$omp parallel do
  do i = 1, n
    first(i) = 1
    second(i) = 2
    whole%values(i) = 3
  end do
  if (first(n) + second(n) + whole%values(n) /= 6) error stop 1
  !$omp parallel num_threads(2)
  !$omp do schedule(static, 1)
  do i = 1, 2
    mine = i
  end do
  !$omp do schedule(static, 1)
  do i = 1, 2
    seen(i) = mine
  end do
  !$omp end parallel
  if (any(seen /= [1, 2])) error stop 2
end program

! Arrays in PRIVATE, FIRSTPRIVATE and REDUCTION need not be present, and a gang keeps its own between loops.
program private_arrays
  implicit none
  real :: r(100)
  !$acc data copyout(r)
  call use_own_arrays(4)
  !$acc end data
  print *, sum(r)
contains
  subroutine use_own_arrays(n)
    integer :: n, i, counts(3)
    real :: work(n), weights(3)
    weights = [1, 2, 3]
    counts = 0
    !$acc parallel loop default(present) private(work) firstprivate(weights) reduction(+:counts)
    do i = 1, 100
      work = i
      r(i) = sum(work) + weights(2)
      counts(1 + mod(i, 3)) = counts(1 + mod(i, 3)) + 1
    end do
    print *, counts
    !$acc parallel default(present) private(weights)
    weights = 5
    !$acc loop private(work)
    do i = 1, 100
      work = weights(1)
      r(i) = r(i) + sum(work)
    end do
    !$acc end parallel
  end subroutine
end program

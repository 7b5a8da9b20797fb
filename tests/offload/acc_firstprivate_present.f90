! FIRSTPRIVATE starts from the host's values, and neither it nor PRIVATE changes a device copy that is present.
! flags: -acc -gpu=nomanaged
program firstprivate_present
  implicit none
  type :: pair
    integer :: a, b
  end type
  integer, parameter :: n = 100
  integer :: w(4), r(n), i
  type(pair) :: p

  w = 1
  p = pair(1, 1)
  !$acc enter data copyin(w, p)
  w = 2
  p = pair(20, 30)
  !$acc parallel loop firstprivate(w, p) copyout(r)
  do i = 1, n
    r(i) = w(1 + mod(i, 4)) + p%b
  end do
  if (any(r /= 32)) error stop 'one launch'

  !$acc parallel num_gangs(1) firstprivate(w) copyout(r)
  w(1) = w(2) + 5
  !$acc loop
  do i = 1, n
    r(i) = w(1)
  end do
  !$acc end parallel
  if (any(r /= 7) .or. any(w /= 2)) error stop 'two launches'

  !$acc parallel num_gangs(1) private(w) copyout(r)
  w(1) = 9
  !$acc loop
  do i = 1, n
    r(i) = w(1)
  end do
  !$acc end parallel
  if (any(r /= 9) .or. any(w /= 2)) error stop 'private'

  !$acc exit data copyout(w, p)
  if (any(w /= 1) .or. p%b /= 1) error stop 'the device copies have changed'
  print '(a)', 'PASS'
end program

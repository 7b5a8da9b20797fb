! A gang finds in its private variables what it left there in an earlier loop.
program gangs
  implicit none
  integer, parameter :: n = 64
  integer :: w(n), v(n), r(n), expected(n), i, k, m, t, total
  expected = [(2*i + 1, i = 1, n)]
  w = -1
  m = 3
  !$acc parallel private(w) copyout(r) num_gangs(4)
  !$acc loop gang(static:1) vector
  do i = 1, n ! warned
    w(i) = 2*i
  end do
  !$acc loop gang(static:1) vector
  do i = 1, n ! warned
    w(i) = w(i) + 1
  end do
  !$acc loop gang(static:1) vector
  do i = 1, n
    r(i) = w(i)
  end do
  !$acc end parallel
  if (any(r /= expected) .or. any(w /= -1)) error stop 1

  ! Its iterations share v, so it runs in order.
  r = 0
  !$acc parallel private(w, v) copyout(r)
  !$acc loop gang(static:1)
  do i = 1, n ! warned
    !$acc loop
    do k = 1, m
      v(k) = i
    end do
    v(1) = v(1) + v(m)
    w(i) = v(1) + 1
  end do
  !$acc loop gang(static:1)
  do i = 1, n
    r(i) = w(i)
  end do
  !$acc end parallel
  if (any(r /= expected) .or. any(w /= -1)) error stop 2

  ! Each gang counts its own iterations, and the counts add up.
  total = 0
  t = 0
  !$acc parallel firstprivate(t) reduction(+:total)
  !$acc loop gang
  do i = 1, n ! warned
    t = t + 1
  end do
  total = total + t
  !$acc end parallel
  if (total /= n .or. t /= 0) error stop 3

  ! Scratch space hands nothing on.
  !$acc parallel private(v, t) copyout(r)
  !$acc loop gang
  do i = 1, n ! parallel
    do k = 1, m
      v(k) = i
    end do
    if (m > 0) t = v(m)
    if (m > 0) r(i) = t
  end do
  !$acc loop gang
  do i = 1, n ! parallel
    do k = 1, m
      v(k) = i + 1
    end do
    if (m > 0) t = v(m)
    if (m > 0) r(i) = r(i) + t
  end do
  !$acc end parallel
  if (any(r /= expected)) error stop 4

  r = 0
  !$acc parallel private(w) copyout(r)
  do concurrent (i = 1:n) ! warned
    w(i) = i
  end do
  !$acc loop gang(static:1)
  do i = 1, n ! warned
    call double(w(i))
  end do
  !$acc loop gang(static:1)
  do i = 1, n
    r(i) = w(i) + 1
  end do
  !$acc end parallel
  if (any(r /= expected)) error stop 6

  total = 0
  !$acc parallel private(w, k) reduction(+:total)
  w = 0
  !$acc loop gang
  do i = 1, n ! warned
    k = mod(i, 4) + 1
    w(k) = w(k) + 1
  end do
  do i = 1, 4
    w(i) = i*w(i)
    total = total + w(i)
  end do
  !$acc end parallel
  if (total /= 10*n/4) error stop 7

  ! A private scalar has nothing to do with a device copy of the original.
  t = -5
  !$acc data copy(t)
  !$acc parallel private(t) copyout(r)
  t = 0
  !$acc loop vector reduction(+:t)
  do i = 1, n
    t = t + 1
  end do
  !$acc loop vector
  do i = 1, n
    r(i) = t
  end do
  !$acc end parallel
  !$acc end data
  if (any(r /= n) .or. t /= -5) error stop 8

  ! Nor has one that is firstprivate by default.
  !$acc enter data copyin(t)
  !$acc parallel copyout(r)
  t = 1
  !$acc loop vector reduction(+:t)
  do i = 1, n
    t = t + 1
  end do
  r = t
  !$acc end parallel
  !$acc exit data copyout(t)
  if (any(r /= n + 1) .or. t /= -5) error stop 9

  total = 0
  !$acc parallel num_gangs(8) reduction(+:total) reduction(max:t)
  total = total + 1
  t = max(t, 5)
  !$acc end parallel
  if (total /= 8 .or. t /= 5) error stop 5
  print '(a)', 'PASS'
contains
  subroutine double(x)
    !$acc routine seq
    integer, intent(inout) :: x
    x = 2*x
  end subroutine
end program

! Sizes of 1 keep a loop in order, though its iterations depend on each other.
program one_thread
  implicit none
  integer, parameter :: n = 20000, one = 1
  integer :: a(0:n), b(64, 0:200), i, j
  call start()
  !$acc parallel loop num_gangs(1) vector_length(1) copy(a)
  do i = n, 1, -1
    a(i - 1) = a(i) + 1
  end do
  call check(1)
  !$acc parallel num_gangs(one) num_workers(one) vector_length(one)
  !$acc loop gang worker vector
  do i = 1, n
    a(n - i) = a(n - i + 1) + 1
  end do
  !$acc end parallel
  call check(2)
  !$acc kernels loop independent gang(1) vector(length:1)
  do i = 1, n
    a(n - i) = a(n - i + 1) + 1
  end do
  call check(3)
  b = 0
  !$acc parallel loop num_gangs(1)
  do j = 1, 200
    !$acc loop vector
    do i = 1, 64
      b(i, j) = b(65 - i, j - 1) + 1
    end do
  end do
  if (any(b(:, 200) /= 200)) error stop 4
  !$acc parallel loop gang vector_length(1)
  do i = 1, 64
    !$acc loop vector
    do j = 1, 200
      b(i, j) = b(i, j - 1) + i
    end do
  end do
  if (any(b(:, 200) /= [(200*i, i=1, 64)])) error stop 5
  print '(a)', 'PASS'
contains
  subroutine start()
    a = 0
  end subroutine

  subroutine check(code)
    integer :: code
    if (a(0) /= n) error stop code
    call start()
  end subroutine
end program

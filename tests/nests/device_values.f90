! flags: -acc
! Limits and conditions in a region mean the device's values, though the host works them out.
program device_values
  implicit none
  integer :: lengths(200), marks(200, 4), last, i, j, length_of
  real :: width
  length_of(j) = lengths(j)
  lengths = 1
  width = 5
  marks = 0
  last = 0
  !$acc enter data copyin(last, width)
  !$acc kernels
  do i = 1, 200
    lengths(i) = i / 2
  end do
  width = 70
  do i = 1, maxval(lengths)
    marks(i, 1) = 1
  end do
  do i = 1, nint(width)
    marks(i, 2) = 1
  end do
  if (length_of(200) == 100) then
    do i = 1, 200
      marks(i, 3) = 1
    end do
  end if
  do i = 1, 200
    last = i
    marks(i, 4) = last
  end do
  !$acc end kernels
  last = -1
  !$acc exit data copyout(last) delete(width)
  if (any(sum(marks, 1) /= [100, 70, 200, 20100]) .or. last /= 200) error stop 1
  print *, 'PASS'
end program

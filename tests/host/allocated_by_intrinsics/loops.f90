program loops
  use made
  implicit none
  integer :: i
  call make()
  !$acc data copy(shifted)
  !$acc kernels
  shifted = 2*shifted
  !$acc end kernels
  !$acc end data
  if (any(shifted /= 2*cshift(original, 1))) error stop 1
  call negate(reshaped)
  call negate()
  if (any(reshaped /= -reshape(original, [9, 12]))) error stop 2
  do i = 1, size(packed)
    packed(i) = 4*packed(i)
  end do
  if (any(packed /= 4*pack(original, .true.))) error stop 3
  print '(a)', 'PASS'
contains
  subroutine negate(given)
    real, allocatable, optional :: given(:, :)
    integer :: j
    !$acc parallel loop copy(given)
    do j = 1, 12
      if (present(given)) given(:, j) = -given(:, j)
    end do
  end subroutine
end program

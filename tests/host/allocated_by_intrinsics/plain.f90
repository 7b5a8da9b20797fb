! gfortran alone compiles this. Assignments like these leave part of the new array's descriptor unset.
module made
  implicit none
  real :: original(12, 9)
  real, allocatable :: shifted(:, :), reshaped(:, :), packed(:)
contains
  subroutine make()
    call random_number(original)
    shifted = cshift(original, 1)
    reshaped = reshape(original, [9, 12])
    packed = pack(original, .true.)
  end subroutine
end module

! Strings whose length is not a constant.
module strings
  implicit none
contains
  subroutine label(word, names, scratch, counts, extra)
    character(*), intent(in) :: word
    character(*) :: names(:), scratch
    character(*), optional :: extra
    integer :: counts(:), i
    character(len(word) + 1) :: longer
    character(:), allocatable :: held

    held = word // '?'
    !$acc parallel loop private(scratch)
    do i = 1, size(names) ! is parallel over i
      scratch = word(i:i) // held
      names(i) = scratch
      counts(i) = len_trim(names(i)) + 10 * len(word)
      if (word == 'north') counts(i) = -counts(i)
      if (present(extra)) counts(i) = counts(i) + 100 * len(extra)
    end do
    !$acc serial
    longer = '>' // word
    !$acc end serial
    print *, longer
  end subroutine

  subroutine reverse(n, names)
    integer :: n, i
    character(*) :: names(2, n)
    !$acc kernels
    do i = 1, n
      names(1, i) = names(2, i)(2:)
    end do
    !$acc end kernels
  end subroutine
end module

program main
  use strings
  implicit none
  character(7) :: names(6) = '-'
  character(9) :: scratch
  integer :: counts(3)

  call label('north', names(1:3), scratch, counts)
  print *, names, counts
  call label('east', names(2::2), scratch, counts, 'xy')
  print *, names, counts
  call reverse(3, names)
  print *, names
end program

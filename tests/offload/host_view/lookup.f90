! A called function follows a component of module data, which the host allocates anew.
module lookup_m
  type table
    integer :: k = 1
    integer, allocatable :: v(:)
  end type
  type(table) :: t
contains
  pure integer function entry(i)
    integer, intent(in) :: i
    entry = t%v(i)
  end function
  pure integer function scaled(i)
    integer, intent(in) :: i
    scaled = t%k*i
  end function
end module
program lookup
  use lookup_m
  integer :: a(100), i, k
  do k = 1, 2
    if (allocated(t%v)) deallocate(t%v)
    allocate(t%v(k*1000), source=0)
    t%k = k
    do i = 1, 100
      t%v(i) = i*k
    end do
    do concurrent (i = 1:100)
      a(i) = entry(i)
    end do
    do i = 1, 100
      a(i) = a(i) + entry(i)
    end do
    do i = 1, 100
      a(i) = a(i) + scaled(i)
    end do
    print *, sum(a)
  end do
end

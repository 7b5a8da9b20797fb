module work
contains
  subroutine square(a)
    real :: a(5000)
    a = a * a
  end subroutine
  subroutine invert(a)
    real :: a(5000)
    do concurrent (i = 1:5000)
      a(i) = 1 / a(i)
    end do
  end subroutine
end module

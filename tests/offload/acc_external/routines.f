      subroutine axpy(n, a, x, y)
!$acc routine seq
      real x(n), y(n)
!$acc routine(twice) seq
      do 10 i = 1, n
   10 y(i) = y(i) + twice(a) * x(i)
      end

      subroutine split(x, whole, letter)
!$acc routine seq
      double precision x
      integer whole
      character*(*) letter
      whole = int(x) + len(letter)
      end

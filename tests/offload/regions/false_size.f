c Old programs declare x(1) for x(*). Others do mean one element.
      program sizes
      real x(100), y(100), shift(1)
      y = 1
      shift = 2
      call add(x, y, shift, 100)
      print *, sum(x)
c$acc data copy(x, y)
      call add(y, x, shift, 100)
c$acc end data
      print *, sum(y)
      call clear(y, 0)
      call clear(y, 50)
      print *, sum(y)
      end

      subroutine clear(x, n)
      real x(*)
c$acc parallel loop
      do i = 1, n
        x(i) = 0
      end do
      end

      subroutine add(x, y, shift, n)
      real x(1), y(1), shift(1)
c$acc parallel loop
      do i = 1, n
        x(i) = y(i) + i
        if (i .gt. 50) x(i) = x(i) + shift(1)
      end do
      end

C A string may stand for an array of characters, and in old programs a
C number for an array of one.
      program scalar
      character(100) text
      integer a(100), step
      a = 1
      k = 1
      text = repeat('a', 100)
      do step = 1, 3
        call double(100, a)
        call double(1, k)
        call shift(100, text)
        k = k + 1
        text(1:1) = 'x'
        print *, k, text(1:3)
      end do
      print *, a(1)
      end

      subroutine double(n, x)
      integer x(n)
      do i = 1, n
        x(i) = 2 * x(i)
      end do
      end

      subroutine shift(n, c)
      character c(n)
      do i = 1, n
        c(i) = achar(iachar(c(i)) + 1)
      end do
      end

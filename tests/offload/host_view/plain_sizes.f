c     Arrays that are longer than declared, and DATA within a loop.
      program sizes
      common // a(500), b(500)
      dimension c(100)
      call fill(1000)
      print *, a(1), b(400)
      do 1 i = 1, 500
        data z /3./
        b(i) = z
    1 continue
      call peek(900)
      call two(c, 100)
      print *, c(100)
      end
      subroutine fill(n)
      common // w(1)
      do 1 i = 1, n
    1 w(i) = i
      end
      subroutine peek(k)
      common // w(1)
      dimension t(100)
      t = 1
      print *, w(k), t(1)
      end
      subroutine two(x, n)
      dimension x(2)
      do 1 i = 1, n
    1 x(i) = -3
      end

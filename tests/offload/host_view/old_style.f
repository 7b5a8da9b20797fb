c     Shared DO labels, COMMON blocks, work arrays and x(1) for x(*).
      program old
      implicit double precision (a-h,o-z)
      parameter (n=80)
      dimension w(5*n), iw(n)
      common /c/ u(n,n), v(n,n), h
      common // s(n)
      save
      data k /3/
      f(x) = x*x + h
      h = 0.5d0
      do 10 j = 1, n
      do 10 i = 1, n
   10 u(i,j) = f(dble(i)) + ext(dble(j))
      do 30 it = 1, 3
        call smooth
        do 20 i = 1, n
          w(i) = u(i,2)
          w(n+i) = v(i,3)
          if (i - 40) 20, 15, 15
   15     s(i) = 1
   20   continue
        call daxpy(n, 2d0, w(1), 1, w(n+1), 1)
        call daxpy(n/2, 2d0, w(1), 2, w(2*n+1), 1)
   30 continue
      call peek
      write (*, '(3f16.3)') ddot(n, w, w(n+1)), u(7,7), s(50)
      end
      double precision function ext(x)
      double precision x
      ext = 2*x
      return
      end
      subroutine smooth
      implicit double precision (a-h,o-z)
      parameter (n=80)
      common /c/ u(n,n), v(n,n), h
      do 1 j = 2, n-1
        do 2 i = 2, n-1
          v(i,j) = h*(u(i-1,j) + u(i+1,j))
    2   continue
    1 continue
      do 3 j = 2, n-1
      do 3 i = 2, n-1
        u(i,j) = v(i,j)
    3 continue
      end
      subroutine peek
      double precision all(12801)
      common /c/ all
      write (*, '(f16.3)') all(500)
      end
      subroutine daxpy(n, a, x, incx, y, incy)
      double precision a, x(*), y(*)
      if (n .le. 0) return
      if (incx .eq. 1 .and. incy .eq. 1) then
        m = mod(n, 4)
        do i = 1, m
          y(i) = y(i) + a*x(i)
        end do
        do i = m+1, n, 4
          y(i) = y(i) + a*x(i)
          y(i+1) = y(i+1) + a*x(i+1)
          y(i+2) = y(i+2) + a*x(i+2)
          y(i+3) = y(i+3) + a*x(i+3)
        end do
      else
        ix = 1
        do i = 1, n
          y(i) = a*x(ix)
          ix = ix + incx
        end do
      end if
      end
      double precision function ddot(n, x, y)
      double precision x(1), y(1)
      ddot = 0
      do 1 i = 1, n
    1 ddot = ddot + x(i)*y(i)
      end

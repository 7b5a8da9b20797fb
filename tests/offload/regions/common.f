c     Clauses that name a COMMON block.
      program old
      implicit real*8 (a-h,o-z)
      parameter (n=50)
      common /fld/ u(n), v(n), dt
      common /cnt/ k
      dt = 2
      do 10 i = 1, n
        u(i) = i
   10 continue
c$acc data copy(/fld/)
      call step(n)
c$acc update host(/fld/)
c$acc end data
      print *, sum(v)
      end
      subroutine step(m)
      implicit real*8 (a-h,o-z)
      parameter (n=50)
      common /fld/ u(n), v(n), dt
      external twice
!$acc routine(twice) seq
c$acc parallel loop
c$acc& present(u,v)
      do 20 i = 1, m
        if (u(i) .gt. 40) goto 20
        v(i) = dt*twice(u(i))
   20 continue
      end
      real*8 function twice(x)
!$acc routine seq
      real*8 x
      twice = 2*x
      end

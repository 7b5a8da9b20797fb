c     Locals that keep their values between calls with no SAVE.
      program static
      dimension a(100), b(100)
      do 1 k = 1, 3
    1 call add(a, k)
      do 2 i = 1, 100
    2 b(i) = count1(i)
      do 3 i = 1, 100
    3 a(i) = twice(a(i))
      print *, a(3), b(100)
      end
      subroutine add(a, k)
      dimension a(100), w(100)
      if (k .eq. 1) then
        do 1 i = 1, 100
          t = i
    1   w(i) = t
      else
        do 2 i = 1, 100
    2   a(i) = w(i) + t
      end if
      end
      function count1(i)
      if (i .eq. 1) n = 0
      n = n + 1
      count1 = n
      end
      function twice(x)
      t = x + x
      twice = t
      end

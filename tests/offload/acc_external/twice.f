      function twice(x)
!$acc routine seq
      twice = 2 * x
      end

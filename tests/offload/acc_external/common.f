      function scaled(x)
!$acc routine seq
      common /factors/ factor
      scaled = factor * x
      end

! flags: -cuda -fno-pad-source
      character(20) text
      text = 'con
     +tinued'
      if (text /= 'continued') error stop 1
      print '(a)', 'PASS'
      end

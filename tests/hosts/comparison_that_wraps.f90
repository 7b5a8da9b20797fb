! Under -fwrapv a sum may be less than its first term, which gfortran's front end would deny.
! flags: -O2 -fwrapv
i = huge(i) - command_argument_count()
if (i + 2 > i) error stop 'it did not wrap'
print '(a)', 'PASS'
end

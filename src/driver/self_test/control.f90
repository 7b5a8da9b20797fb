! If even this does not run, the compiler's programs are for another machine, and the checks can only be compiled.
print '(a)', 'ran'
end

! The host compiler alone reads the file of this module, to which cufc has added a summary.
use cufc_self_test
call run_checks()
end

# Every kind of report names the variable, the lines and the threads, and fails the run.
# needs: cpu
$CUFC --check -O2 bugs.cuf -o bugs

at() { echo "bugs.cuf:$(grep -n "! $1\$" bugs.cuf | cut -d: -f1)"; }
thread() { echo "thread ($1,1,1) of block (${2:-1},1,1)"; }

expect() { # MISTAKE TEXT...
  mistake=$1
  shift
  if ./bugs "$mistake" 2>report; then echo "$mistake: the run did not fail" && exit 1; fi
  for text in "$@"; do
    grep -qF -- "$text" report || { echo "$mistake: no \"$text\" in:" && cat report && exit 1; }
  done
}

race() { # MISTAKE SPACE VARIABLE
  expect "$1" "race in $2 memory" "'$3' here" "$(at "$1")" "$(at "$1_other")"
}

./bugs none 2>report
test ! -s report

expect subscript "$(at subscript): error: out of bounds: subscript 1 of 'a' is 13, outside its bounds 1:12, in $(thread 5 2)" \
  "in kernel 'past_the_end', launched at $(at launched)"
expect vector "$(at vector):" "'a' is 100"
expect section "$(at section):" "'a' is 70"
expect substring "$(at substring):" "'word' is 5"
expect loop_bounds "$(at loop_bounds):" "'a_d' is 65" "iteration (65)"
expect assumed_size "$(at assumed_size):" "$(thread 65) writes 'a' at element 65 of an allocation that has 64" \
  "'fresh_d', device memory allocated at $(at allocated)"
expect copy_past "$(at copy_past): error: out of bounds" "'fresh_d'"
expect fetch_past "$(at fetch_past): error: out of bounds" "'fresh_d'"
expect absent "$(at absent):" "$(thread 1) uses 'missing', which is not allocated, associated or present"

expect dynamic "$(at dynamic): error: overrun of dynamic shared memory: $(thread 17) writes 'buffer' at bytes 65 to 68"
expect dynamic_callee "$(at dynamic_callee): error: overrun of dynamic shared memory: $(thread 17) writes 'row'"

race reuse_tile shared tile
race across_warps shared s
race across_half_warps shared s
race histogram shared bins
race across_blocks global a
expect across_blocks "$(thread 1 2) reads 'a' here, and $(thread 1) writes 'a' at $(at across_blocks_other)"
race no_fence global a
expect no_fence threadfence
race component global p%key
expect lost_update "thread (1,2,1) of block (1,1,1) reads 'total' here, and $(thread 1) writes"
expect carried "$(at carried):" "iteration (1,3) reads 'grid_d' here, and iteration (1,2) writes"

for mistake in two_barriers two_calls; do
  expect $mistake "$(at $mistake): error: threads wait at different barriers: $(thread 1) waits here" \
    "$(thread 33) waits at $(at ${mistake}_other)"
done
expect deadlock "$(at deadlock): error: deadlock" "$(thread 2) waits at $(at deadlock_other)"

expect last_element "$(at add_up): error: undefined value: $(thread 64) reads 'b'" "element 64" "'fresh_d'"
expect fixed "$(at add_up): error: undefined value" "'fixed_d'"
expect managed "$(thread 10) reads 'b'" "'fresh_m', managed memory"
expect copied_on "undefined value" "'fixed_d'"
expect count_up "$(at count_up): error: undefined value" "'counts'"
expect half_a_tile "$(at half_a_tile): error: undefined value: $(thread 33) reads 'tile' in shared memory"
expect never_cleared "$(at never_cleared): error: undefined value: $(thread 1) updates 'bins' in shared memory"
expect sum "$(at sum): error: undefined value" "'fresh_d'"

expect follow "$(at follow): error: use after free: $(thread 1) writes 'f%values'" "'first_d'"
expect pass_freed "$(at set_first): error: use after free: $(thread 1) writes 'a'" "'first_d'" "$(at pass_freed)"
expect copy_freed "$(at copy_freed): error: use after free" "'first_d'"
expect memcpy_freed "$(at memcpy_freed): error: use after free" "'first_d'"
expect host "host code touched 'fresh_d', device memory allocated at $(at allocated)" "$(at host)"
echo PASS

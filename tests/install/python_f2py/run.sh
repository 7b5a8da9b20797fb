# f2py wraps a routine that calls such a library.
# needs: f2py
. "$PROJECT/tests/install/installed.sh"

cd projects/python
F77=$FC F90=$FC make f2py # it must read the module files of our host compiler
# The module suits the Python that f2py belongs to, whose first line names it.
python=$(sed -n '1s/^#! *\(.*python.*\)/\1/p' "$(command -v f2py)")
${python:-python3} with_f2py.py >output.txt
holds output.txt '^PASS$'
echo PASS

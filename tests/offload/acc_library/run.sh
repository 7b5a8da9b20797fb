# The routines that NVIDIA adds to the module OPENACC, and a ROUTINE in another file that names itself.
"$CUFC" -acc -gpu=nomanaged twice.f90 library.cuf -o library
./library

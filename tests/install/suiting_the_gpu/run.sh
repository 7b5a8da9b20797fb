# With CUDA 12 and 13 both installed, the libraries that are chosen suit the driver, the GPU, and the GPUs that are named.
# needs: cpu
. "$PROJECT/tests/install/installed.sh"

unset VIRTUAL_ENV
for file in libnvrtc.so.13 libcublas.so.13 libcurand.so.10; do stand_in 13/lib/$file 13; done
for file in libnvrtc.so.12 libcublas.so.12 libcurand.so.10; do stand_in 12/lib/$file 12; done

chooses() { # FIRST_PLACE SECOND_PLACE DRIVER GPU CHOSEN LIBRARY...
  mkdir -p driver
  cc -shared -fPIC -DMAJOR="$3" -DGPUS=1 -DCAPABILITY="$4" "$PROJECT/tests/install/stand_ins.c" -o driver/libcuda.so.1
  CUDA_HOME=$PWD/$1 CONDA_PREFIX=$PWD/$2 LD_LIBRARY_PATH=$PWD/driver cufc --host=none --doctor >report.txt || true
  chosen=$5
  shift 5
  for library; do holds report.txt "^ok +$library +$PWD/$chosen/"; done
}
chooses 13 12 13 90 13 NVRTC cuBLAS cuRAND
chooses 13 12 12 90 12 NVRTC cuBLAS cuRAND
chooses 13 12 13 70 12 NVRTC cuBLAS cuRAND
chooses 12 13 13 90 12 NVRTC
chooses 12 13 13 120 13 NVRTC

# Only NVRTC 12 is asked to build for Pascal, which the stand-in then fails to do.
printf 'module m\ncontains\nattributes(global) subroutine k\nend subroutine\nend module\n' >kernel.cuf
refused 'only a stand-in' env CUDA_HOME="$PWD/13" CONDA_PREFIX="$PWD/12" cufc -c -gpu=cc60 kernel.cuf
echo PASS

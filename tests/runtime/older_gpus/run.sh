# Each feature of device code compiles for the oldest GPU that this NVRTC knows, and what that lacks gets a located
# warning. NVRTC 12, named by CUDA_HOME, goes back furthest.
$CUFC --doctor --host=none >report.txt || true
case $(grep NVRTC report.txt) in
*'version 12'*) oldest=cc50,cc60,cc70 ;;
*'version 13'*) oldest=cc75 ;;
*) oldest= ;;
esac
printf 'real, device :: a(9, 9)\na = 1\nprint *, sum(a(1, :))\nend\n' >sums.cuf
if [ -z "$oldest" ]; then
  $CUFC -c -gpu=cc80 sums.cuf 2>&1 | grep 'NVRTC was not found'
  echo PASS
  exit
fi

for source in advanced/threads_together.cuf advanced/wmma_shapes.CUF kernels/pointers_and_heap.cuf; do
  $CUFC -c -gpu=$oldest "$PROJECT/tests/$source" 2>>warnings.txt
done
grep -q 'threads_together.cuf:[0-9]*:[0-9]*: warning: a cluster of blocks needs compute capability 9.0' warnings.txt
grep -q 'wmma_shapes.CUF:[0-9]*:[0-9]*: warning: WMMA in TF32 needs compute capability 8.0' warnings.txt

$CUFC -c -gpu=ccall wide.cuf 2>warnings.txt
if grep 'cannot run on' warnings.txt; then exit 1; fi
$CUFC -gpu="${oldest%%,*}",nojit sums.cuf -o sums
echo PASS

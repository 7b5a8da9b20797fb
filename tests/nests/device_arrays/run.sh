# Array syntax on device data runs on the device, and gives what it gives on the host.
"$CUFC" -DDEVICE= forms.CUF -o on_host
"$CUFC" -DDEVICE=,device -Minfo forms.CUF -o on_device 2>info
./on_host >expected
./on_device >found
cmp expected found
CUFC_OFFLOAD=always CUFC_PROFILE=1 ./on_device >found 2>profile
cmp expected found
for statement in 'a = a + weight' 'a = aint' 'b = 2 \* a' 't = transpose' 'grids(2)%u = ' 'fixed = mod' 'a = cshift' \
  'where (a > 0)' 'b(1::2, :) = ' 'a = a - maxval' 's = sum'; do
  line=$(grep -n "$statement" forms.CUF | head -n 1 | cut -d: -f1)
  grep -v '^ *copy' profile | grep -q "forms.CUF:$line\$"
done

"$CUFC" short.cuf -o short
if ./short 2>message; then exit 1; fi
grep -q 'short.cuf:5' message
echo PASS

# needs: python3
python3 -B generate.py --seed 10 --cases 12 --jobs 4

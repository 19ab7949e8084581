#!/bin/sh
#SBATCH --job-name=total --time=1 --output=total.txt
awk '{ sum += $1 } END { print sum, "primes up to 2,000,000, from", NR, "parts" }' parts/*.txt

#!/bin/sh
#SBATCH --job-name=count --array=0-7 --time=5 --output=parts/%a.txt
first=$((SLURM_ARRAY_TASK_ID * 250000 + 1))
seq "$first" $((first + 249999)) | factor | awk 'NF == 2' | wc -l

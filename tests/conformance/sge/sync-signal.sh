# -sync y names the signal that killed the job, and exits with 1. In an array, the first failure gives the status.
. "${CASE_LIB%/*}/sge-lib.sh"
script job.sh <<'EOF'
#!/bin/bash
[[ $SGE_TASK_ID == undefined || $SGE_TASK_ID == "$2" ]] && kill "-$1" $$
exit 3
EOF
for arguments in "job.sh KILL" "job.sh USR1" "-t 1-2 job.sh KILL 1"; do
  # shellcheck disable=SC2086 # Each holds several words.
  qsub -sync y -cwd -S /bin/bash -j y -o log $arguments >/dev/null 2>complained
  echo "status $?"
  sed -E 's/Job [0-9]+/Job <JOB>/' complained | sort
done

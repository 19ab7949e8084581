/* This target fuzzes the parser of #SBATCH lines. */
#include "cli/common/lint.h"
#include "cli/slurm/submit/batch_script.h"
#include "fuzz.h"

#include <string.h>

FUZZ(slurm_directives,
     "#!/bin/sh\r\n#SBATCH -J 'a b' -t 1:30 --mem=2G # note\r\ncat <<E\n#SBATCH -H\nE\n#PBS -q a\n",
     "#BSUB -J a[1-9]%2 -n 8 -W 1:30 -R 'rusage[mem=4GB/host] span[ptile=4]' -gpu num=2 -o %J.%I\n",
     "#SBTACH -n2\n",
     "#SBATCH -N2-4 -n8 -c2 --gres=gpu:a100:2 -a 1-9:2%3 -d afterok:1 -m block:cyclic -B 2:4:1\n",
     "#SBATCH --signal=B:USR1@60 --begin=now+1hour --mail-type=END --exclusive=user -C a&b -w n[1-2]\n")
{
    struct script script = script_from_text(arena, "job.sh", (struct bytes){ text, size });
    struct batch_request request = { 0 };
    struct option_parser parser = batch_options_parser(arena, &request);
    if (!batch_script_apply(&script, &parser, err))
        return;
    /* A host list may name a file, and no input may be allowed to open a file. */
    if (!request.job.node_file && !memchr(text, '/', size) && job_request_finish(arena, &request.job, err))
        lint_request(arena, &parser.warnings, &request.job.submission.spec);
}

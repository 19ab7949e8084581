/* This target fuzzes the parser of Grid Engine's #$ lines. */
#include "cli/common/directives.h"
#include "cli/sge/request.h"
#include "fuzz.h"

FUZZ(sge_directives, "#!/bin/sh\n#$ -N a -cwd -pe smp 2-4 -l h_rt=1:30:0,h_vmem=1.5G,gpu=1 -q all.q@n1\n",
     "#$ -t 1-9:2 -tc 3 -hold_jid 1,a* -a 202701021530.05 -v A=b,C -o n1:$HOME/o -m bea -soft -l arch=lx*\n")
{
    struct script script = script_from_text(arena, "job.sh", (struct bytes){ text, size });
    struct sge_request request = { 0 };
    struct option_parser parser = sge_request_parser(arena, &request, false);
    /* This avoids sge_request_read, which would open the files that -@ names. */
    struct directive_rules rules = { SGE_MARKER, true, "-o", "HOME,JOB_ID" };
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = arena, .offline = true };
    if (directives_apply(&script, &rules, &parser, err))
        sge_resolve_resources(&cache, &request.job, err);
}

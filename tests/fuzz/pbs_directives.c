/* This target fuzzes the parser of #PBS lines. */
#include "cli/pbs/request.h"
#include "fuzz.h"

FUZZ(pbs_directives,
     "#!/bin/sh\n#PBS -N a -l select=2:ncpus=4:mem=2gb+1:ngpus=1,walltime=1:30:00 -l place=scatter\n",
     "#PBS -l nodes=2:ppn=4:gpus=1:big+n1 -t 1-9%2 -j oe -o host:out/ -a 202701021530 -v A='b,c',D -m abe\n",
     "#PBS -J 1-9:2 -W depend=afterok:1.server:2[],umask=022 -q work@server -r n -p -5\n")
{
    struct pbs_request request = { .job.script =
                                       script_from_text(arena, "job.sh", (struct bytes){ text, size }) };
    struct option_parser parser = pbs_request_parser(arena, &request, false);
    if (!pbs_request_read(&parser, &(string_vector){ 0 }, err))
        return;
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = arena, .offline = true };
    pbs_resolve_resources(&cache, &request.job, err);
    pbs_resolve_dependency(arena, &request.job, err);
}

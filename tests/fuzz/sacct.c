/* This target fuzzes the reader of sacct's output. */
#include "sim/sacct.h"
#include "fuzz.h"

FUZZ(sacct, "JobID|JobName|User|Account|Partition|Submit|Start|End|Timelimit|AllocTRES|Comment\n"
            "1|a|b|ann|lab|gpu|2025-01-01T00:00:00|1735689700|1735689900|1-00:00:00|cpu=2,gres/"
            "gpu:a100=1,mem=3G,node=1|c\n"
            "2_1|two\nlines|bob|lab|gpu|1735689700|None|Unknown|Partition_Limit||\n")
{
    struct workload workload = { 0 };
    struct config *config = config_load(NULL, NULL, err);
    sacct_read(&workload, "export", text, config, err);
    vector_each (job, &workload.jobs)
        assert(job->spec->resources.tasks && job->run_ms > 0 &&
               job->submit_ms <= job->recorded.start_ms.value);
    config_free(config);
    workload_free(&workload);
}

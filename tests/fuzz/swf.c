/* This target fuzzes the parser of traces in the Standard Workload Format. */
#include "sim/swf.h"
#include "fuzz.h"

FUZZ(swf,
     "; MaxProcs: 100\n; UnixStartTime: 843480031\n1 0 5 97.5 56 -1 -1 56 210000 -1 1 1 1 -1 -1 -1 -1 -1\n"
     "2 30 -1 10 -1 -1 -1 4 -1 -1 5 2 1 -1 -1 -1 -1 -1\n")
{
    struct workload workload = { 0 };
    if (swf_read(&workload, "trace", text, err)) {
        for (size_t i = 0; i < workload.jobs.count; i++) {
            const struct workload_job *job = &workload.jobs.items[i];
            assert(job->cpus && job->run_ms >= 0 && (!i || job[-1].submit_ms <= job->submit_ms));
        }
    }
    workload_free(&workload);
}

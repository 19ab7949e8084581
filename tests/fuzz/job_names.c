/* This target fuzzes the parsers of job ids and job states. */
#include "cli/slurm/job_ids.h"
#include "cli/slurm/job_states.h"
#include "cli/slurm/listing/steps.h"
#include "fuzz.h"

FUZZ(job_names, "12_3.0 12_[1,3-5]", "7.batch,8", "PD,running")
{
    string_vector ids = job_ids_split(arena, &(string_vector){ &text, 1 });
    vector_each (id, &ids) {
        struct job_ref ref = { 0 }, again = { 0 };
        if (job_ids_parse(arena, *id, &ref, err))
            assert(job_ids_parse(arena, job_ids_text(arena, &ref), &again, err) && again.id == ref.id);
    }
    step_refs_parse(arena, text, &(step_ref_vector){ 0 }, err);
    job_states_parse(text, &(uint32_t){ 0 }, err);
}

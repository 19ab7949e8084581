/* This target fuzzes the texts that callers of DRMAA write: ids, times and native specifications. */
#include "drmaa/job_key.h"
#include "drmaa/native.h"
#include "drmaa/times.h"
#include "fuzz.h"

FUZZ(drmaa_texts, "12[3].server", "12_3", "1:30:00", "2030/02/28 23:59:61 -05:30", "31 10:00",
     "--comment='a # b'\n-c \\2")
{
    int64_t seconds;
    struct job_key key, again;
    assert(!times_read_span(text, &seconds) || seconds >= 0);
    times_read_point(text, 1700000000, &seconds);
    native_split(arena, text, &(string_vector){ 0 }, err);
    if (!job_key_parse(text, &key, err))
        return;
    for (enum dialect dialect = DIALECT_SLURM; dialect <= DIALECT_PBS; dialect++) {
        assert(job_key_parse(job_key_text(arena, key, dialect, "server"), &again, err));
        assert(again.id == key.id && again.task == key.task);
    }
}

/* This target fuzzes the reader that turns sacct's rows into records of the history. */
#include "cli/rota/import/sacct_records.h"
#include "fuzz.h"

FUZZ(sacct_records, "JobID|JobIDRaw|UID|Submit|Start|End|AllocTRES|NodeList|UserCPU|JobName|State\n"
                    "2_1|4|0|100|110|120|cpu=3,gres/gpu:a100=1,mem=3G,node=2|n[1-2]||two\nlines|FAILED\n"
                    "2_1.0|4.0||110|110|120|cpu=1,node=1|n1|00:01.500|step|COMPLETED\n"
                    "5_[1-9%2]|5|0|100|None|120||None assigned||x|CANCELLED by 0\n")
{
    AUTO_ARENA struct arena records = { 0 };
    CLEANUP(sacct_table_free) struct sacct_table table;
    struct sacct_record record;
    bool has_job = false;
    sacct_table_open(&table, text, "|");
    while (sacct_table_has_row(&table) && sacct_table_read_row(&table, err)) {
        if (!sacct_row_is_step(&table))
            has_job = sacct_record_read_job(&table, &records, &record, err);
        else if (has_job)
            sacct_record_read_step(&table, &records, &record, err);
        assert(!has_job || (job_state_is_final(record.job.state) && record.job.end_ms.set));
    }
}

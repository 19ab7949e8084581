/* This target fuzzes the parsers of the listings' formats and sort orders. */
#include "cli/slurm/listing/format.h"
#include "cli/slurm/listing/sacct_fields.h"
#include "cli/slurm/listing/sinfo_fields.h"
#include "cli/slurm/listing/squeue_fields.h"
#include "fuzz.h"

FUZZ(formats, "%.18i %9P|%j", "%all", "JobID:.18 ,Name", "JobID,State%-20", "P,t,-p")
{
    const struct field_table *tables[] = { &squeue_job_fields, &squeue_step_fields, &sinfo_fields };
    const struct field_table *table = tables[size % COUNT_OF(tables)];
    format_parse_letters(arena, table, text, &(struct layout){ 0 }, err);
    format_parse_names(arena, table, text, &(struct layout){ 0 }, err);
    format_parse_order(arena, table, text, &(sort_order){ 0 }, err);
    format_parse_accounting(arena, &sacct_fields, text, &(struct layout){ 0 }, err);
}

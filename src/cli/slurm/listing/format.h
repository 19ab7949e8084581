/* format.h: the ways in which users choose columns and an order. Each appends to what it is given. */
#pragma once

#include "base/error.h"
#include "cli/slurm/listing/table.h"

/* -o of squeue and sinfo: "%.18i %j", or "%all". */
bool format_parse_letters(struct arena *arena, const struct field_table *table, const char *text,
                          struct layout *layout, struct error *err);
/* -O of squeue and sinfo: "JobID:.18 ,Name". */
bool format_parse_names(struct arena *arena, const struct field_table *table, const char *text,
                        struct layout *layout, struct error *err);
/* -o of sacct: "JobID,State%-20", or "ALL". A name may be shortened. */
bool format_parse_accounting(struct arena *arena, const struct field_table *table, const char *text,
                             struct layout *layout, struct error *err);
/* -p and -P of sacct: no padding and no cutting, but a delimiter between fields. */
void format_make_parsable(struct layout *layout, const char *delimiter, bool after_last);
/* --sort: "P,t,-p". Names serve as well as letters, and "#P" is the field whose name is "#P". */
bool format_parse_order(struct arena *arena, const struct field_table *table, const char *text,
                        sort_order *order, struct error *err);

/* Lists the fields' names, or their letters, four to a line. */
void format_print_help(const struct field_table *table, bool letters);

/* format.h: parses the formats with which users choose a listing's columns and order. Each parser appends to
 * the layout or the order that it is given. */
#pragma once

#include "base/error.h"
#include "cli/slurm/listing/table.h"

/* Parses -o of squeue and sinfo, such as "%.18i %j" or "%all". */
bool format_parse_letters(struct arena *arena, const struct field_table *table, const char *text,
                          struct layout *layout, struct error *err);
/* Parses -O of squeue and sinfo, such as "JobID:.18 ,Name". */
bool format_parse_names(struct arena *arena, const struct field_table *table, const char *text,
                        struct layout *layout, struct error *err);
/* Parses -o of sacct, such as "JobID,State%-20" or "ALL". A field's name may be shortened. */
bool format_parse_accounting(struct arena *arena, const struct field_table *table, const char *text,
                             struct layout *layout, struct error *err);
/* Applies sacct's -p or -P. Values are then neither padded nor cut, and a delimiter separates the fields. */
void format_make_parsable(struct layout *layout, const char *delimiter, bool after_last);
/* Parses --sort, such as "P,t,-p". A field may be given by its letter or by its name. sinfo's "#P" works
 * because a field has that name. */
bool format_parse_order(struct arena *arena, const struct field_table *table, const char *text,
                        sort_order *order, struct error *err);

/* Lists the fields' names, or their letters, four to a line. */
void format_print_help(const struct field_table *table, bool letters);
/* Lists the fields for --help, and apart from them those that never have a value. */
void format_print_support(const struct field_table *table);

#include "client/sacct_cells.h"

#include "base/duration.h"
#include "base/size.h"

#include <string.h>

const char *sacct_cell(const struct sacct_table *table, enum sacct_column column)
{
    const char *text = table->cells[column];
    return text && *text ? text : NULL;
}

bool sacct_malformed(const struct sacct_table *table, enum sacct_column column, const char *wanted,
                     struct error *err)
{
    return error_set(err, ERR_SYNTAX, "%s is \"%.60s\", which is not %s", sacct_column_title(column),
                     table->cells[column], wanted);
}

bool sacct_read_time(const struct sacct_table *table, enum sacct_column column, struct maybe *time_ms,
                     struct error *err)
{
    return sacct_parse_time(text_or(sacct_cell(table, column), "None"), time_ms) ||
           sacct_malformed(table, column,
                           "a time such as 2025-01-31T23:59:00; unset SLURM_TIME_FORMAT, and export again",
                           err);
}

bool sacct_read_duration(const struct sacct_table *table, enum sacct_column column, enum sacct_column raw,
                         int64_t raw_unit_s, struct maybe *seconds, struct error *err)
{
    uint32_t count;
    column = sacct_cell(table, column) ? column : raw;
    const char *text = sacct_cell(table, column);
    *seconds = (struct maybe){ text && !text_list_has("Partition_Limit,INVALID", text), 0 };
    if (seconds->set && column == raw && number_parse_u32(text, &count)) {
        seconds->value = raw_unit_s * count;
        return true;
    }
    return !seconds->set || duration_parse(text, &seconds->value, err) ||
           sacct_malformed(table, column, "a length of time", err);
}

static bool read_tres_item(struct arena *arena, const char *name, const char *value, struct sacct_tres *tres)
{
    const char *type = text_after(name, "gres/gpu:");
    uint64_t amount;
    if (text_equal(name, "mem"))
        return size_parse(value, MIB, &tres->memory_bytes, &(struct error){ 0 });
    uint32_t *count = type                           ? &tres->typed_gpus
                      : text_equal(name, "cpu")      ? &tres->cpus
                      : text_equal(name, "billing")  ? &tres->billing
                      : text_equal(name, "node")     ? &tres->nodes
                      : text_equal(name, "gres/gpu") ? &tres->gpus
                                                     : NULL;
    const char *gres = count ? NULL : text_after(name, "gres/"), *license = text_after(name, "license/");
    if (!count && !gres && !license)
        return true;
    /* sacct shortens a large count as it does a size, so that 2048 becomes 2K. */
    if (!size_parse(value, 1, &amount, &(struct error){ 0 }) || (count && amount > UINT32_MAX - *count))
        return false;
    if (count)
        *count += (uint32_t)amount;
    if (type)
        arena_push(arena, &tres->gres, { "gpu", type, amount });
    else if (gres && !strchr(gres, ':'))
        arena_push(arena, &tres->gres, { gres, .count = amount });
    else if (license)
        arena_push(arena, &tres->licenses, { license, .count = amount });
    if (type)
        tres->gpu_type = tres->gpu_types++ ? NULL : type;
    return true;
}

bool sacct_read_tres(const struct sacct_table *table, enum sacct_column column, struct arena *arena,
                     struct sacct_tres *tres, struct error *err)
{
    string_vector items = text_split(arena, sacct_cell(table, column), ",");
    *tres = (struct sacct_tres){ 0 };
    vector_each (item, &items) {
        string_vector sides = text_split(arena, *item, "=");
        if (sides.count != 2 || !read_tres_item(arena, sides.items[0], sides.items[1], tres))
            return sacct_malformed(table, column, "a list such as cpu=8,mem=16G,node=1", err);
    }
    return true;
}

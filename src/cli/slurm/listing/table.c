#include "cli/slurm/listing/table.h"

#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/node_facts.h"

#include <stdio.h>
#include <string.h>

enum {
    FLUSH_BYTES = 60 * 1024
};

void table_flush(struct buffer *out)
{
    fwrite(buffer_text(out), 1, out->size, stdout); /* main() reports a failure. */
    buffer_resize(out, 0);
}

void table_flush_if_large(struct buffer *out)
{
    if (out->size >= FLUSH_BYTES)
        table_flush(out);
}

/* Widths count bytes, as Slurm's do. A character is never split, because tools decode the output strictly. */
static void cut_cell(struct buffer *out, size_t start, size_t width, const char *mark)
{
    if (!width || out->size - start <= width)
        return;
    size_t end = start + width - strlen(mark);
    while (end > start && (out->data[end] & 0xc0) == 0x80)
        end--;
    buffer_resize(out, end);
    buffer_add(out, mark);
}

static void end_cell(const struct column *column, size_t start, struct buffer *out)
{
    size_t length = out->size - start;
    if (length < column->width) {
        size_t padding = column->width - length;
        buffer_repeat(out, ' ', padding);
        if (column->right) {
            memmove(out->data + start + padding, out->data + start, length);
            memset(out->data + start, ' ', padding);
        }
    }
    buffer_add(out, column->suffix);
}

void table_add_header(const struct layout *layout, struct buffer *out)
{
    buffer_add(out, layout->prefix);
    vector_each (column, &layout->columns) {
        size_t start = out->size;
        buffer_add(out, text_or(column->field->title, column->field->name));
        cut_cell(out, start, column->width, "");
        end_cell(column, start, out);
    }
    buffer_append(out, "\n", 1);
    if (!layout->sacct_style)
        return;
    vector_each (column, &layout->columns) {
        buffer_repeat(out, '-', column->width);
        buffer_add(out, column->suffix);
    }
    buffer_append(out, "\n", 1);
}

static struct value field_value(const struct field *field, const struct row *row)
{
    if (field->scope == (row->step ? FOR_JOBS : FOR_STEPS))
        return NO_VALUE;
    struct value value = field->get ? field->get(row) : NO_VALUE;
    return value.kind == VALUE_ABSENT ? value_text(field->absent) : value;
}

void table_mask_separator(struct buffer *out, size_t start, const char *separator)
{
    size_t end = out->size, length = strlen(separator);
    char mask = strchr(separator, '?') ? '_' : '?';
    if (start == end || !length || !memchr(out->data + start, *separator, end - start))
        return;
    buffer_add(out, separator);
    for (size_t at = start; at < end; at++) {
        if (memcmp(out->data + at, separator, length) == 0)
            memset(out->data + at, mask, MIN(length, end - at));
    }
    buffer_resize(out, end);
}

static bool is_users_text(const struct field *field)
{
    static fact *const facts[] = {
        fact_name,        fact_partition,      fact_account,        fact_qos,      fact_reservation,
        fact_wckey,       fact_comment,        fact_extra,          fact_failure,  fact_features,
        fact_prefer,      fact_required_nodes, fact_excluded_nodes, fact_licenses, fact_command,
        fact_work_dir,    fact_stdin,          fact_stdout,         fact_stderr,   fact_submit_host,
        fact_submit_line, fact_mail_user,      node_reason,         node_comment,
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (field->get == facts[i])
            return true;
    }
    return false;
}

/* Masks separators inside a value. rota's own values contain commas and colons but never a bar, so a bar is
 * masked in every field, and other separators only in users' text. In a format that the user wrote, a comma,
 * colon or semicolon after a field counts as a separator too. */
static void mask_cell(const struct layout *layout, const struct column *column, size_t start,
                      struct buffer *out)
{
    const char *delimiter = layout->delimiter, *suffix = column->suffix;
    if (delimiter && (*delimiter == '|' || is_users_text(column->field)))
        table_mask_separator(out, start, delimiter);
    if (*suffix && !suffix[strspn(suffix, ",:;")] && is_users_text(column->field))
        table_mask_separator(out, start, suffix);
}

static void add_cell(const struct layout *layout, const struct column *column, const struct view *view,
                     struct value value, struct buffer *out)
{
    size_t start = out->size;
    value_format(view, value, out);
    if (value.kind == VALUE_TEXT || value.kind == VALUE_HOSTS)
        mask_cell(layout, column, start, out);
    if (!layout->sacct_style || value.kind == VALUE_TIME)
        cut_cell(out, start, column->width, "");
    else if (value.kind != VALUE_NUMBER && value.kind != VALUE_DURATION)
        cut_cell(out, start, column->width, "+");
    end_cell(column, start, out);
}

void table_add_row(const struct layout *layout, const struct row *row, struct buffer *out)
{
    buffer_add(out, layout->prefix);
    vector_each (column, &layout->columns)
        add_cell(layout, column, row->view, field_value(column->field, row), out);
    buffer_append(out, "\n", 1);
}

/* The last value of a column, and the cell that it made. */
struct table_cell {
    bool is_known, has_text;
    enum value_kind kind;
    int64_t number;
    struct buffer value_text, text;
};

static bool shows(const struct table_cell *cell, struct value value)
{
    return cell->is_known && cell->kind == value.kind && cell->number == value.number &&
           (value.text ? cell->has_text && strcmp(buffer_text(&cell->value_text), value.text) == 0
                       : !cell->has_text);
}

void table_add_next_row(struct table_memo *memo, const struct layout *layout, const struct row *row,
                        struct buffer *out)
{
    while (memo->cells.count < layout->columns.count)
        vector_push(&memo->cells, { 0 });
    struct table_cell *cell = memo->cells.items;
    buffer_add(out, layout->prefix);
    for (size_t i = 0; i < layout->columns.count; i++, cell++) {
        const struct column *column = &layout->columns.items[i];
        struct value value = field_value(column->field, row);
        if (!shows(cell, value)) {
            *cell = (struct table_cell){ true,         value.text,       value.kind,
                                         value.number, cell->value_text, cell->text };
            buffer_resize(&cell->value_text, 0);
            buffer_add(&cell->value_text, text_or(value.text, ""));
            buffer_resize(&cell->text, 0);
            add_cell(layout, column, row->view, value, &cell->text);
        }
        buffer_append(out, cell->text.data, cell->text.size);
    }
    buffer_append(out, "\n", 1);
}

void table_memo_free(struct table_memo *memo)
{
    vector_each (cell, &memo->cells) {
        buffer_free(&cell->value_text);
        buffer_free(&cell->text);
    }
    vector_free(&memo->cells);
}

void table_fit_column(struct column *column, const row_vector *rows)
{
    AUTO_BUFFER struct buffer cell = { 0 };
    size_t width = column->width;
    vector_each (row, rows) {
        buffer_resize(&cell, 0);
        value_format(row->view, field_value(column->field, row), &cell);
        width = MAX(width, cell.size);
    }
    column->width = (uint32_t)width;
}

static int compare_keys(const sort_order *order, const struct value *a, const struct value *b)
{
    for (size_t i = 0; i < order->count; i++) {
        int result = value_compare(&a[i], &b[i]);
        if (result)
            return order->items[i].descending ? -result : result;
    }
    return 0;
}

struct sorting {
    const sort_order *order;
    const struct value *keys; /* The keys of all rows, one row after another. */
};

static int compare_places(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right, count = sorting->order->count;
    int result = compare_keys(sorting->order, &sorting->keys[a * count], &sorting->keys[b * count]);
    return result ? result : COMPARE(a, b);
}

void table_sort(row_vector *rows, const sort_order *order)
{
    if (rows->count < 2)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct value *keys = arena_alloc(&arena, rows->count * order->count * sizeof *keys), *key = keys;
    size_t *places = arena_alloc(&arena, rows->count * sizeof *places);
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];
        places[i] = i;
        for (size_t k = 0; k < order->count; k++, key++) {
            *key = order->items[k].get(row);
            if (key->text == row->view->scratch.data)
                key->text = arena_strdup(&arena, key->text);
        }
    }
    struct sorting sorting = { order, keys };
    size_t in_order = 1;
    while (in_order < rows->count && compare_places(&places[in_order - 1], &places[in_order], &sorting) < 0)
        in_order++;
    if (in_order == rows->count)
        return;
    qsort_r(places, rows->count, sizeof *places, compare_places, &sorting);
    const struct row *unsorted = arena_copy(&arena, rows->items, rows->count * sizeof(struct row));
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i] = unsorted[places[i]];
}

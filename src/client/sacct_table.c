#include "client/sacct_table.h"

#include "base/timestamp.h"

#include <ctype.h>
#include <string.h>

static const char *const titles[SACCT_OTHER] = {
    [SACCT_JOB_ID] = "JobID",
    [SACCT_JOB_ID_RAW] = "JobIDRaw",
    [SACCT_USER] = "User",
    [SACCT_UID] = "UID",
    [SACCT_ACCOUNT] = "Account",
    [SACCT_QOS] = "QOS",
    [SACCT_PARTITION] = "Partition",
    [SACCT_SUBMIT] = "Submit",
    [SACCT_ELIGIBLE] = "Eligible",
    [SACCT_START] = "Start",
    [SACCT_END] = "End",
    [SACCT_ELAPSED] = "Elapsed",
    [SACCT_ELAPSED_RAW] = "ElapsedRaw",
    [SACCT_TIME_LIMIT] = "Timelimit",
    [SACCT_TIME_LIMIT_RAW] = "TimelimitRaw",
    [SACCT_STATE] = "State",
    [SACCT_REQ_TRES] = "ReqTRES",
    [SACCT_ALLOC_TRES] = "AllocTRES",
    [SACCT_GID] = "GID",
    [SACCT_EXIT_CODE] = "ExitCode",
    [SACCT_NODE_LIST] = "NodeList",
    [SACCT_TASKS] = "NTasks",
    [SACCT_PRIORITY] = "Priority",
    [SACCT_RESERVATION] = "Reservation",
    [SACCT_USER_CPU] = "UserCPU",
    [SACCT_SYSTEM_CPU] = "SystemCPU",
    [SACCT_MAX_RSS] = "MaxRSS",
    [SACCT_AVERAGE_RSS] = "AveRSS",
    [SACCT_MAX_VM] = "MaxVMSize",
    [SACCT_NAME] = "JobName",
    [SACCT_WCKEY] = "WCKey",
    [SACCT_COMMENT] = "Comment",
    [SACCT_CONSTRAINTS] = "Constraints",
    [SACCT_WORK_DIR] = "WorkDir",
    [SACCT_SUBMIT_LINE] = "SubmitLine",
};

static const char free_texts[] = "AdminComment,SystemComment,Extra,StdOut,StdErr";

static bool is_free_text(enum sacct_column column)
{
    return column >= SACCT_NAME && column != SACCT_OTHER;
}

const char *sacct_column_title(enum sacct_column column)
{
    return titles[column];
}

bool sacct_parse_time(const char *text, struct maybe *time_ms)
{
    int64_t time_s = 0;
    uint32_t since_1970_s;
    *time_ms = (struct maybe){ 0 };
    if (text_equal(text, "Unknown") || text_equal(text, "None"))
        return true;
    if (number_parse_u32(text, &since_1970_s))
        time_s = since_1970_s;
    else if (strspn(text, "0123456789") != 4 || text[4] != '-' ||
             !timestamp_parse(text, 0, true, &time_s, &(struct error){ 0 }))
        return false;
    *time_ms = maybe_of(1000 * time_s);
    return true;
}

static size_t line_length(const char *text)
{
    return strcspn(text, "\n");
}

static bool is_at_blank_line(const struct sacct_table *table)
{
    return *table->rest && strspn(table->rest, " \t") == line_length(table->rest);
}

static size_t separators_in_line(const struct sacct_table *table)
{
    size_t count = 0, size = strlen(table->separator);
    const char *at = table->rest, *end = at + line_length(at);
    for (; (at = memmem(at, (size_t)(end - at), table->separator, size)); at += size)
        count++;
    return count;
}

static void skip_line(struct sacct_table *table)
{
    table->rest += line_length(table->rest);
    table->rest += *table->rest == '\n';
    table->line++;
}

static void take_line(struct sacct_table *table, struct buffer *out)
{
    buffer_append(out, table->rest, line_length(table->rest));
    skip_line(table);
}

static void split_row(struct sacct_table *table)
{
    table->pieces.count = 0;
    for (char *rest = table->row.data; rest;) {
        vector_push(&table->pieces, rest);
        if ((rest = strstr(rest, table->separator))) {
            *rest = '\0';
            rest += strlen(table->separator);
        }
    }
}

static enum sacct_column column_named(const char *title)
{
    for (enum sacct_column column = 0; column < SACCT_OTHER; column++) {
        if (text_equal_nocase(title, titles[column]))
            return column;
    }
    return text_list_has(free_texts, title) ? SACCT_FREE_TEXT : SACCT_OTHER;
}

void sacct_table_open(struct sacct_table *table, const char *text, const char *separator)
{
    *table = (struct sacct_table){ text, separator };
    while (is_at_blank_line(table))
        skip_line(table);
    take_line(table, &table->header);
    buffer_add(&table->row, buffer_text(&table->header));
    split_row(table);
    vector_each (title, &table->pieces) {
        enum sacct_column column = column_named(*title);
        vector_push(&table->columns, column);
        if (column < SACCT_OTHER)
            table->cells[column] = titles[column];
    }
}

static bool is_at_header(const struct sacct_table *table)
{
    const char *after = text_after(table->rest, buffer_text(&table->header));
    return after && !line_length(after);
}

bool sacct_table_has_row(struct sacct_table *table)
{
    while (*table->rest && (is_at_blank_line(table) || is_at_header(table)))
        skip_line(table);
    return *table->rest;
}

/* Returns whether the cell has a form that is peculiar to its column. */
static bool looks_right(enum sacct_column column, const char *cell)
{
    if (column >= SACCT_SUBMIT && column <= SACCT_END)
        return sacct_parse_time(cell, &(struct maybe){ 0 });
    if (column == SACCT_REQ_TRES || column == SACCT_ALLOC_TRES)
        return strstr(cell, "cpu=");
    if (column == SACCT_ELAPSED || column == SACCT_TIME_LIMIT)
        return strchr(cell, ':') || text_list_has("UNLIMITED,Partition_Limit", cell);
    return (column == SACCT_JOB_ID || column == SACCT_JOB_ID_RAW || column == SACCT_UID ||
            column == SACCT_TIME_LIMIT_RAW || column == SACCT_ELAPSED_RAW) &&
           isdigit((unsigned char)*cell);
}

/* Takes the cells of the columns from `first` to before `end` from the pieces that lie `shift` places further
 * right. */
static void take_cells(struct sacct_table *table, size_t first, size_t end, size_t shift)
{
    for (size_t i = first; i < end; i++) {
        if (table->columns.items[i] < SACCT_OTHER)
            table->cells[table->columns.items[i]] = table->pieces.items[i + shift];
    }
}

/* Returns the smallest shift, from `least` to `most`, at which the most of these columns look right. */
static size_t best_shift(const struct sacct_table *table, size_t first, size_t end, size_t least, size_t most)
{
    size_t best = least, best_count = 0;
    for (size_t shift = least; least < most && shift <= most; shift++) {
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            count += looks_right(table->columns.items[i], table->pieces.items[i + shift]);
        best = count > best_count ? shift : best;
        best_count = MAX(best_count, count);
    }
    return best;
}

/* Each separator in a free text shifts the later columns to the right, so all the columns between two free
 * texts have the same shift. The free texts of such a row are left empty. Returns false if the row has too
 * many separators and no free text. */
static bool align(struct sacct_table *table)
{
    size_t count = table->columns.count, surplus = table->pieces.count - count, shift = 0, first = 0;
    for (size_t end = 0; surplus && end < count; end++) {
        if (!is_free_text(table->columns.items[end]))
            continue;
        shift = first ? best_shift(table, first, end, shift, surplus) : 0;
        take_cells(table, first, end, shift);
        if (table->columns.items[end] < SACCT_OTHER)
            table->cells[table->columns.items[end]] = "";
        first = end + 1;
    }
    take_cells(table, first, count, surplus);
    return first || !surplus;
}

/* Returns whether the next line belongs to the row, because a free text held a newline. */
static bool goes_on(const struct sacct_table *table, size_t separators)
{
    const enum sacct_column *columns = table->columns.items;
    size_t last = table->columns.count - 1;
    if (!*table->rest)
        return false;
    size_t next = separators_in_line(table);
    if (separators >= last)
        return is_free_text(columns[last]) && next == 0;
    for (size_t i = 0; i <= separators; i++) {
        if (is_free_text(columns[i]) && (next < last || i == 0))
            return true;
    }
    return false;
}

bool sacct_table_read_row(struct sacct_table *table, struct error *err)
{
    size_t separators = 0;
    buffer_resize(&table->row, 0);
    do {
        separators += separators_in_line(table);
        buffer_separate(&table->row, "\n");
        take_line(table, &table->row);
    } while (goes_on(table, separators));
    split_row(table);
    return (table->pieces.count >= table->columns.count && align(table)) ||
           error_set(err, ERR_SYNTAX, "the header has %zu columns, and this line has %zu",
                     table->columns.count, table->pieces.count);
}

void sacct_table_free(struct sacct_table *table)
{
    vector_free(&table->columns);
    vector_free(&table->pieces);
    buffer_free(&table->header);
    buffer_free(&table->row);
}

/* rota report: adds up the resources that jobs used and wasted over a period. */
#include "cli/common/show.h"
#include "cli/common/when.h"
#include "cli/rota/diagnosis/mask.h"
#include "cli/rota/diagnosis/styled_page.h"
#include "cli/rota/diagnosis/verbs.h"
#include "client/diagnosis_json.h"
#include "client/json_print.h"
#include "core/explain/format.h"
#include "os/users.h"

#include <ctype.h>
#include <string.h>

#define DATE_FORMAT "%Y-%m-%d %H:%M"

enum {
    MIN_KEY_COLUMNS = 9,
    MAX_KEY_COLUMNS = 32,
    MAX_JOBS_SHOWN = 20,
};

struct request {
    const char *by, *since, *until;
    string_vector users;
    struct job_filter filter;
    bool all, csv, json;
};

static const struct option_def options[] = {
    { .name = "by",
      .arg = "KEY",
      OPTION_SETS(request, by),
      .help = "user (the default), account, partition, name or job" },
    { .name = "since",
      .letter = 'S',
      .arg = "TIME",
      OPTION_SETS(request, since),
      .help = "as 2025-01-31 or now-30days; the default is now-7days" },
    { .name = "until",
      .letter = 'E',
      .arg = "TIME",
      OPTION_SETS(request, until),
      .help = "the default is now" },
    { .name = "user",
      .letter = 'u',
      .arg = "LIST",
      OPTION_SETS(request, users),
      .help = "only these users' jobs" },
    { .name = "account",
      .letter = 'A',
      .arg = "LIST",
      OPTION_SETS(request, filter.accounts),
      .help = "only jobs of these accounts" },
    { .name = "partition",
      .letter = 'p',
      .arg = "LIST",
      OPTION_SETS(request, filter.partitions),
      .help = "only jobs in these partitions" },
    { .name = "name", .arg = "LIST", OPTION_SETS(request, filter.names), .help = "only jobs of these names" },
    { .name = "all",
      OPTION_SETS(request, all),
      .help = "with --by=job, show every job and not just the 20 largest" },
    { .name = "csv", OPTION_SETS(request, csv), .help = "print CSV that is safe to open in a spreadsheet" },
    { .name = "json", OPTION_SETS(request, json), .help = "print JSON" },
};

static bool read_request(struct request *request, struct arena *arena, struct use_report *report,
                         struct error *err)
{
    if (request->csv && request->json)
        return error_set(err, ERR_INVALID, "choose either --csv or --json");
    vector_each (user, &request->users) {
        uint32_t uid;
        if (!user_find(*user, &uid))
            return error_set(err, ERR_INVALID, "there is no user \"%.60s\"", *user);
        arena_push(arena, &request->filter.uids, uid);
    }
    if (!use_key_parse(text_or(request->by, "user"), &report->by, err) ||
        !when_parse(text_or(request->since, "now-7days"), true, &report->since_ms, err) ||
        !when_parse(text_or(request->until, "now"), true, &report->until_ms, err))
        return false;
    report->until_ms += 999; /* The period includes the whole of its last second. */
    return report->since_ms < report->until_ms ||
           error_set(err, ERR_INVALID,
                     "the period ends before it begins; give a --since that is before --until");
}

/* A spreadsheet runs a cell that starts like a formula, even if the cell is quoted, unless an apostrophe
 * comes first. */
static void print_csv_text(const char *text)
{
    AUTO_BUFFER struct buffer safe = { 0 };
    text_append_printable(&safe, text);
    text = buffer_text(&safe);
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stdout);
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    putchar('"');
}

/* The columns are taken from the members of the JSON, so that the two formats cannot drift apart. */
static void print_csv_line(const struct use_row *row, enum use_key by, bool as_heading)
{
    json_t *object = use_row_json(row, by), *value;
    const char *name, *separator = "";
    json_object_foreach(object, name, value)
    {
        fputs(separator, stdout);
        separator = ",";
        if (as_heading)
            fputs(name, stdout);
        else if (json_is_string(value))
            print_csv_text(json_string_value(value));
        else if (!json_is_null(value))
            printf("%.*f", json_is_integer(value) ? 0 : 6, json_number_value(value));
    }
    putchar('\n');
    json_decref(object);
}

static void print_csv(const struct use_report *report)
{
    print_csv_line(&(struct use_row){ "" }, report->by, true);
    vector_each (row, &report->rows)
        print_csv_line(*row, report->by, false);
}

static struct short_text hours_text(double hours)
{
    return short_text_printf("%.*f", hours < 10 ? 2 : hours < 1000, hours);
}

static struct short_text waste_text(const struct use_amount *amount)
{
    double measured = amount->used + amount->wasted;
    return measured > 0 ? short_text_printf("%.0f%%", 100 * amount->wasted / measured)
                        : short_text_printf("-");
}

static void add_cells(struct page *page, enum style style, size_t key_columns, const char *const cells[])
{
    const int columns[] = { (int)key_columns, -8, -7, -9, -6, -9, -6, -8, -6, -12 };
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        /* A figure is never cut, though it may push the rest of its line along. */
        int min = i ? (int)strlen(cells[i]) + 1 : 0;
        page_cell(page, style, i ? MIN(columns[i], -min) : columns[i], cells[i]);
    }
}

/* A column of these is shown only if some job has a figure for it. */
static void add_optional_cells(struct page *page, enum style style, const struct use_row *total,
                               const char *const cells[])
{
    const bool are_shown[] = { total->gpu_activity_ms > 0, total->gpu_activity_ms > 0, total->gpu_kwh > 0,
                               total->cost > 0 };
    static const int columns[] = { -6, -8, -9, -10 };
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (are_shown[i])
            page_cell(page, style, MIN(columns[i], -(int)strlen(cells[i]) - 1), cells[i]);
    }
}

static struct short_text activity_text(uint64_t active_ms, uint64_t ms)
{
    return ms ? short_text_printf("%.0f%%", 100 * (double)active_ms / (double)ms) : short_text_printf("-");
}

static struct short_text decimal_text(double amount)
{
    return short_text_printf("%.*f", amount > 0 && amount < 0.1 ? 4 : 2, amount);
}

static void add_row(struct page *page, enum style style, size_t key_columns, const char *key,
                    const struct use_row *row, const struct use_row *total)
{
    add_cells(page, style, key_columns,
              (const char *[]){ *key ? key : "(none)", short_text_printf("%" PRIu64, row->jobs).text,
                                short_text_printf("%" PRIu64, row->failed).text,
                                hours_text(row->cpu.allocated).text, waste_text(&row->cpu).text,
                                hours_text(row->memory.allocated).text, waste_text(&row->memory).text,
                                hours_text(row->gpu.allocated).text, waste_text(&row->gpu).text,
                                format_span((int64_t)(1000 * row->wait_s / (double)row->jobs)).text });
    add_optional_cells(page, style, total,
                       (const char *[]){ activity_text(row->gpu_sm_ms, row->gpu_activity_ms).text,
                                         activity_text(row->gpu_tensor_ms, row->gpu_activity_ms).text,
                                         decimal_text(row->gpu_kwh).text, decimal_text(row->cost).text });
}

static void print_table(const struct use_report *report, bool shows_all, struct arena *arena)
{
    size_t shown =
        report->by == USE_BY_JOB && !shows_all ? MIN(report->rows.count, MAX_JOBS_SHOWN) : report->rows.count;
    struct page page = page_for(stdout, arena);
    page_add(&page, STYLE_PLAIN, "%s ran between %s and %s.", report->rows.count ? "These jobs" : "No job",
             show_date(DATE_FORMAT, report->since_ms).text, show_date(DATE_FORMAT, report->until_ms).text);
    size_t key_columns = MIN_KEY_COLUMNS;
    vector_each (row, &report->rows)
        key_columns = MAX(key_columns, MIN(mask_columns((*row)->key, strlen((*row)->key)), MAX_KEY_COLUMNS));
    char *heading = arena_strdup(arena, use_key_name(report->by));
    for (char *letter = heading; *letter; letter++)
        *letter = (char)toupper(*letter);
    if (report->rows.count) {
        add_cells(&page, STYLE_STRONG, key_columns,
                  (const char *[]){ heading, "JOBS", "FAILED", "CPU-H", "WASTE", "GIB-H", "WASTE", "GPU-H",
                                    "WASTE", "MEAN WAIT" });
        add_optional_cells(&page, STYLE_STRONG, &report->total,
                           (const char *[]){ "SM", "TENSOR", "GPU-KWH", "COST" });
    }
    for (size_t i = 0; i < shown; i++)
        add_row(&page, STYLE_PLAIN, key_columns, report->rows.items[i]->key, report->rows.items[i],
                &report->total);
    if (shown < report->rows.count) {
        page_break(&page);
        page_add(&page, STYLE_FAINT, "... and %zu smaller, which --all lists.", report->rows.count - shown);
    }
    if (report->rows.count > 1)
        add_row(&page, STYLE_STRONG, key_columns, "Total", &report->total, &report->total);
    page_print(&page, stdout);
}

int rota_report(struct invocation *cmd)
{
    static const struct verb_usage usage = { "Add up the hours of CPUs, memory and GPUs that jobs held "
                                             "in a period, and how much they wasted.",
                                             OPTION_TABLE(options) };
    struct request request = { 0 };
    struct use_report report = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (!read_request(&request, cmd->arena, &report, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    if (!client || !client_report_use(client, &request.filter, cmd->arena, &report, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    if (request.json)
        json_print_document(stdout, use_report_json(&report));
    else if (request.csv)
        print_csv(&report);
    else
        print_table(&report, request.all, cmd->arena);
    return 0;
}

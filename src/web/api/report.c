/* GET /report gives the figures of `rota report`, sorted and cut as a page needs them. */
#include "base/timestamp.h"
#include "client/diagnosis_json.h"
#include "os/clock.h"
#include "os/users.h"
#include "web/api/handlers.h"

#include <string.h>

#define SORT_KEYS                                                                                           \
    "size,jobs,failed,mean_wait_s,cpu_hours,cpu_hours_wasted,memory_gib_hours,memory_gib_hours_wasted,gpu_" \
    "hours,gpu_hours_wasted,gpu_kwh,cost"

enum {
    MAX_POINTS = 240
};

static bool read_time(const struct api_call *api, const char *name, const char *otherwise, int64_t *ms,
                      struct error *err)
{
    int64_t seconds;
    if (!timestamp_parse(text_or(api_call_text(api, name), otherwise), clock_wall_ms() / 1000 + 1, true,
                         &seconds, err))
        return error_wrap(err, "%s", name);
    *ms = 1000 * seconds;
    return true;
}

static bool read_filter(const struct api_call *api, struct job_filter *filter, struct error *err)
{
    *filter =
        (struct job_filter){ .accounts = text_split(api->arena, api_call_text(api, "account"), ","),
                             .partitions = text_split(api->arena, api_call_text(api, "partition"), ",") };
    string_vector users = text_split(api->arena, api_call_text(api, "user"), ",");
    vector_each (user, &users) {
        uint32_t uid;
        if (!user_find(*user, &uid))
            return error_set(err, ERR_INVALID, "there is no user \"%.40s\"; give a login name or a uid",
                             *user);
        arena_push(api->arena, &filter->uids, uid);
    }
    return true;
}

/* `key` is a position in SORT_KEYS. */
static double figure_of(const struct use_row *row, size_t key)
{
    const double figures[] = {
        row->size,          (double)row->jobs, (double)row->failed,   row->wait_s / (double)row->jobs,
        row->cpu.allocated, row->cpu.wasted,   row->memory.allocated, row->memory.wasted,
        row->gpu.allocated, row->gpu.wasted,   row->gpu_kwh,          row->cost
    };
    return figures[key];
}

static int compare_rows(const void *left, const void *right, void *key)
{
    const struct use_row *a = *(struct use_row *const *)left, *b = *(struct use_row *const *)right;
    int order = COMPARE(figure_of(b, *(size_t *)key), figure_of(a, *(size_t *)key));
    return order ? order : strcmp(a->key, b->key);
}

static json_t *report_json(struct api_call *api, const struct use_report *report)
{
    json_t *reply = use_report_json(report);
    for (size_t i = 0; report->by == USE_BY_JOB && i < report->rows.count; i++) {
        json_t *row = json_array_get(json_object_get(reply, "rows"), i);
        json_set_text(row, "name", text_or(report->rows.items[i]->job_name, ""));
        json_set_text(row, "user", session_user_name(api->session, report->rows.items[i]->uid));
    }
    json_t *series = json_add_list(reply, "series");
    vector_each (interval, &report->intervals)
        json_array_append_new(series, use_row_json(interval, report->by));
    return reply;
}

bool api_report_use(struct api_call *api, struct error *err)
{
    struct use_report report = { 0 };
    struct job_filter filter;
    int64_t points = 0, limit = INT32_MAX;
    size_t sort = 0;
    if (!use_key_parse(text_or(api_call_text(api, "by"), "user"), &report.by, err) ||
        !read_time(api, "since", "now-7days", &report.since_ms, err) ||
        !read_time(api, "until", "now", &report.until_ms, err) || !read_filter(api, &filter, err) ||
        !api_call_choice(api, "sort", SORT_KEYS, &sort, err) ||
        !api_call_number(api, "limit", 1, INT32_MAX, &limit, err) ||
        !api_call_number(api, "points", 0, MAX_POINTS, &points, err))
        return false;
    if (report.since_ms >= report.until_ms)
        return error_set(err, ERR_INVALID, "since must come before until");
    for (int64_t i = 0; i < points; i++)
        arena_push(api->arena, &report.intervals, (struct use_row){ 0 });
    if (!client_report_use(api->client, &filter, api->arena, &report, err))
        return false;
    size_t row_count = report.rows.count;
    if (sort && row_count)
        qsort_r(report.rows.items, row_count, sizeof(struct use_row *), compare_rows, &sort);
    report.rows.count = MIN(row_count, (size_t)limit);
    json_t *reply = report_json(api, &report);
    json_set_count(reply, "row_count", row_count);
    return api_call_reply(api, reply);
}

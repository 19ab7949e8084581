#include "cli/slurm/listing/value.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "os/users.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

struct view view_make(struct arena *arena, uint32_t task_list_limit)
{
    struct view view = { .arena = arena, .time_format = getenv("SLURM_TIME_FORMAT") };
    if (!number_parse_u32(text_or(getenv("SLURM_BITSTR_LEN"), ""), &view.task_list_limit))
        view.task_list_limit = task_list_limit;
    return view;
}

void view_free(struct view *view)
{
    buffer_free(&view->scratch);
    arena_free(&view->names);
    map_free(&view->user_names, NULL);
    map_free(&view->group_names, NULL);
}

struct buffer *view_scratch(struct view *view)
{
    buffer_resize(&view->scratch, 0);
    return &view->scratch;
}

static const char *cached_name(struct arena *arena, struct map *names, uint32_t id,
                               const char *(*look_up)(struct arena *, uint32_t))
{
    const char *name = map_get_id(names, id);
    if (!name) {
        name = look_up(arena, id);
        map_put_id(names, id, (void *)name);
    }
    return name;
}

const char *view_user_name(struct view *view, uint32_t uid)
{
    return cached_name(&view->names, &view->user_names, uid, user_name);
}

const char *view_group_name(struct view *view, uint32_t gid)
{
    return cached_name(&view->names, &view->group_names, gid, group_name);
}

void view_add_size(const struct view *view, uint64_t amount, char unit, struct buffer *out)
{
    static const char units[] = "KMGTP";
    const char *at = strchr(units, unit);
    double size = (double)amount;
    if (view->unit) {
        const char *wanted = strchr(units, view->unit);
        for (; at < wanted; at++)
            size /= 1024;
        for (; at > wanted; at--)
            size *= 1024;
    } else if (!view->original_units) {
        /* Slurm also moves to the larger unit when the result ends in .50. */
        for (; size >= 1024 && (uint64_t)size % 512 == 0 && at[1]; at++)
            size /= 1024;
    }
    if (size > (double)(uint64_t)size)
        buffer_printf(out, "%.2f", size);
    else
        value_add_number((int64_t)size, out);
    buffer_append(out, at, amount != 0);
}

struct value value_bytes(uint64_t bytes)
{
    return value_of(VALUE_MIB, (int64_t)number_divide_up(bytes, MIB));
}

struct value value_ranked(int64_t rank, struct value text)
{
    text.number = rank;
    return text;
}

struct value value_printf(const struct row *row, const char *format, ...)
{
    enum {
        MAX_TEXT_BYTES = 2048
    };
    struct buffer *out = view_scratch(row->view);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer_reserve(out, MAX_TEXT_BYTES), MAX_TEXT_BYTES, format, arguments);
    va_end(arguments);
    buffer_resize(out, strlen(out->data));
    return value_text(out->data);
}

void value_add_number(int64_t number, struct buffer *out)
{
    char digits[24], *end = digits + sizeof digits, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        *--at = '-';
    buffer_append(out, at, (size_t)(end - at));
}

/* The nearer a date is to today, the less of it is written. */
static const char *relative_format(time_t when, const struct tm *date, time_t now)
{
    struct tm today;
    localtime_r(&now, &today);
    int64_t days = (when + date->tm_gmtoff) / 86400 - (now + today.tm_gmtoff) / 86400;
    if (days == -1)
        return "Ystday %H:%M";
    if (days == 0)
        return "%H:%M:%S";
    if (days == 1)
        return "Tomorr %H:%M";
    if (days > 1 && days <= 6)
        return "%a %H:%M";
    return days < -365 || days > 365 ? "%-d %b %Y" : "%-d %b %H:%M";
}

static void add_time(const struct view *view, time_t when, struct buffer *out)
{
    struct tm date;
    char text[256];
    if (!localtime_r(&when, &date))
        return;
    const char *format = view->time_format;
    if (text_equal(format, "relative"))
        format = relative_format(when, &date, view->now_ms / 1000);
    else if (!format || !strchr(format, '%'))
        format = "%Y-%m-%dT%H:%M:%S";
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* strftime has no arguments to mismatch. */
    buffer_append(out, text, strftime(text, sizeof text, format, &date));
#pragma GCC diagnostic pop
}

void value_format(const struct view *view, struct value value, struct buffer *out)
{
    switch (value.kind) {
    case VALUE_ABSENT:
        break;
    case VALUE_TEXT:
    case VALUE_HOSTS:
        text_append_printable(out, value.text);
        break;
    case VALUE_NUMBER:
        value_add_number(value.number, out);
        break;
    case VALUE_TIME:
        add_time(view, value.number, out);
        break;
    case VALUE_DURATION:
        if (view->padded_durations)
            buffer_add(out, duration_padded_text(value.number).text);
        else
            buffer_add(out, value.number ? duration_text(value.number).text : "0:00");
        break;
    case VALUE_MIB:
        view_add_size(view, (uint64_t)value.number, 'M', out);
        break;
    case VALUE_FRACTION:
        buffer_printf(out, "%.14f", (double)value.number / UINT32_MAX);
        break;
    }
}

int value_compare(const struct value *a, const struct value *b)
{
    if (a->kind == VALUE_ABSENT || b->kind == VALUE_ABSENT)
        return COMPARE(a->kind == VALUE_ABSENT, b->kind == VALUE_ABSENT);
    if (a->number != b->number)
        return COMPARE(a->number, b->number);
    if (a->text == b->text || !a->text || !b->text)
        return COMPARE(a->text != NULL, b->text != NULL);
    return a->kind == VALUE_HOSTS ? hostlist_compare(a->text, b->text) : strcmp(a->text, b->text);
}

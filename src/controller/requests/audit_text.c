#include "controller/requests/audit_text.h"

#include "base/duration.h"
#include "base/size.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum format {
    AS_IS,
    AS_DATE,
    AS_DURATION,
    AS_CHANGE_OF_DURATION,
    AS_SIZE,
    AS_WORD,
    HIDDEN
};

struct label {
    const char *field, *text;
    enum format format;
    const char *words[5]; /* With AS_WORD, the value is an index of these. */
};

/* A field that is not listed is shown as it is, with its name written like NodeCount. */
static const struct label labels[] = {
    { "start_ms", "StartTime", AS_DATE },
    { "begin_ms", "StartTime", AS_DATE },
    { "end_ms", "EndTime", AS_DATE },
    { "deadline_ms", "Deadline", AS_DATE },
    { "duration_s", "Duration", AS_DURATION },
    { "lead_s", "FloatsAhead", AS_DURATION },
    { "time_limit_s", "TimeLimit", AS_DURATION },
    { "min_time_s", "TimeMin", AS_DURATION },
    { "switch_wait_s", "SwitchWait", AS_DURATION },
    { "time_limit_change_s", "TimeLimit", AS_CHANGE_OF_DURATION },
    { "bytes", "Memory", AS_SIZE },
    { "gpu_memory_bytes", "GpuMemory", AS_SIZE },
    { "min_tmp_disk_bytes", "MinTmpDisk", AS_SIZE },
    { "basis", "MemoryFor", AS_WORD, { "nothing", "node", "cpu", "gpu", "whole-node" } },
    { "days", "Days", AS_WORD, { "all", "weekdays", "weekends" } },
    { "replacement", "Replace", AS_WORD, { "default", "none", "down", "used" } },
    { "next_state", "NextState", AS_WORD, { "same", "drain", "down", "resume" } },
    { "life_s", "Lifetime", AS_DURATION },
    { "scope", "SentTo", AS_WORD, { "steps", "script", "everything" } },
    { "throttle", "ArrayTaskThrottle" },
    { "wanted_cores", "CoreCnt" },
    { "wanted_gpus", "Gpus" },
    { "qos", "QOS" },
    { "nodes_named", .format = HIDDEN },
    { "utc_offset_s", .format = HIDDEN },
    { "time_in_minutes", .format = HIDDEN },
};

static const struct label *label_of(const char *field)
{
    static const struct label plain = { 0 };
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (text_equal(labels[i].field, field))
            return &labels[i];
    }
    return &plain;
}

static void add_setting(const char *field, const char *value, struct buffer *out)
{
    const struct label *label = label_of(field);
    if (label->format == HIDDEN)
        return;
    buffer_separate(out, " ");
    buffer_add(out, text_or(label->text, ""));
    for (const char *at = field; !label->text && *at; at++) {
        if (*at != '_')
            buffer_printf(out, "%c", at == field || at[-1] == '_' ? toupper((unsigned char)*at) : *at);
    }
    buffer_printf(out, "=%s", value);
}

/* The quotes and their escapes keep a user's text from reading as further settings. */
static void add_text(const char *text, struct buffer *out)
{
    if (!strpbrk(text, " \t\n\"")) {
        buffer_add(out, text);
        return;
    }
    buffer_add(out, "\"");
    for (; *text; text++)
        buffer_printf(out, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    buffer_add(out, "\"");
}

/* A date is in UTC, because the reader's time zone is not known yet. */
static void add_number(const struct label *label, int64_t number, struct buffer *out)
{
    struct tm date;
    char text[64];
    if (label->format == AS_DATE && gmtime_r(&(time_t){ number / 1000 }, &date))
        buffer_append(out, text, strftime(text, sizeof text, "%FT%TZ", &date));
    else if (label->format == AS_DURATION && number >= 0)
        buffer_add(out, duration_padded_text(number).text);
    else if (label->format == AS_CHANGE_OF_DURATION && number != INT64_MIN)
        buffer_printf(out, "%c%s", number < 0 ? '-' : '+', duration_padded_text(llabs(number)).text);
    else if (label->format == AS_SIZE)
        buffer_add(out, size_text((uint64_t)number).text);
    else if ((uint64_t)number < COUNT_OF(label->words) && label->words[number])
        buffer_add(out, label->words[number]);
    else
        buffer_printf(out, "%" PRId64, number);
}

/* Returns false for a value that has nothing to show. */
static bool add_value(const struct label *label, enum field_kind kind, const void *value, struct buffer *out)
{
    int64_t number = 0;
    if (kind == FIELD_TEXT && *(const char *const *)value) {
        add_text(*(const char *const *)value, out);
        return true;
    }
    if (kind == FIELD_BOOL && *(const bool *)value) {
        buffer_add(out, "yes");
        return true;
    }
    if (kind == FIELD_U32)
        number = *(const uint32_t *)value;
    else if (kind == FIELD_I32)
        number = *(const int32_t *)value;
    else if (kind == FIELD_U64 || kind == FIELD_I64)
        number = *(const int64_t *)value;
    else if (kind == FIELD_MAYBE)
        number = ((const struct maybe *)value)->value;
    add_number(label, number, out);
    return kind == FIELD_MAYBE ? ((const struct maybe *)value)->set : number != 0;
}

static void add_field(const struct record_field *field, const void *value, struct buffer *out)
{
    AUTO_BUFFER struct buffer text = { 0 };
    const struct label *label = label_of(field->name);
    if (field->kind == FIELD_TEXTS || field->kind == FIELD_U32S || field->kind == FIELD_U64S) {
        const struct any_vector *vector = value;
        enum field_kind kind = field->kind == FIELD_TEXTS  ? FIELD_TEXT
                               : field->kind == FIELD_U32S ? FIELD_U32
                                                           : FIELD_U64;
        for (size_t i = 0; i < vector->count; i++) {
            buffer_separate(&text, ",");
            add_value(label, kind, vector->items + i * record_item_size(field), &text);
        }
        if (!vector->count)
            return;
    } else if (!add_value(label, field->kind, value, &text)) {
        return;
    }
    add_setting(field->name, buffer_text(&text), out);
}

/* The recursion is only as deep as records nest, and no record contains itself. */
void audit_text_add_fields(const struct record_type *type, const void *record, struct buffer *out)
{
    for (size_t i = 0; record && i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        const void *value = (const char *)record + field->offset;
        if (field->kind == FIELD_RECORD) {
            audit_text_add_fields(field->type, value, out);
        } else if (field->kind == FIELD_POINTER) {
            audit_text_add_fields(field->type, *(const void *const *)value, out);
        } else if (field->kind == FIELD_RECORDS) {
            const struct any_vector *vector = value;
            for (size_t item = 0; item < vector->count; item++)
                audit_text_add_fields(field->type, vector->items + item * field->type->size, out);
        } else {
            add_field(field, value, out);
        }
    }
}

const char *audit_text_fields(struct arena *arena, const struct record_type *type, const void *record)
{
    AUTO_BUFFER struct buffer text = { 0 };
    audit_text_add_fields(type, record, &text);
    return arena_strdup(arena, text.data);
}

void audit_text_add_job_changes(const struct job_changes *changes, struct buffer *out)
{
    vector_each (path, &changes->fields) {
        struct job_spec one = { 0 };
        AUTO_BUFFER struct buffer text = { 0 };
        if (!record_assign(&job_spec_type, &one, &changes->values, *path))
            continue;
        audit_text_add_fields(&job_spec_type, &one, &text);
        if (*buffer_text(&text)) {
            buffer_separate(out, " ");
            buffer_add(out, buffer_text(&text));
        } else {
            const char *dot = strrchr(*path, '.');
            add_setting(dot ? dot + 1 : *path, "", out);
        }
    }
    const struct job_changes rest = { .time_limit_change_s = changes->time_limit_change_s,
                                      .end_ms = changes->end_ms,
                                      .throttle = changes->throttle };
    audit_text_add_fields(&job_changes_type, &rest, out);
    if (changes->dependency) {
        AUTO_BUFFER struct buffer text = { 0 };
        dependency_format(changes->dependency, &text);
        add_setting("dependency", buffer_text(&text), out);
    }
}

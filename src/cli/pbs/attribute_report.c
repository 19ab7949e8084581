#include "cli/pbs/attribute_report.h"

#include "cli/common/show.h"
#include "client/json_build.h"
#include "client/json_print.h"
#include "os/clock.h"

#include <string.h>

void attributes_add(struct attributes *attributes, const char *name, const char *value)
{
    if (value)
        arena_push(attributes->arena, &attributes->list,
                   (struct attribute){ name, arena_strdup(attributes->arena, value) });
}

void attributes_add_number(struct attributes *attributes, const char *name, int64_t value)
{
    arena_push(attributes->arena, &attributes->list,
               (struct attribute){ name, arena_printf(attributes->arena, "%" PRId64, value), true });
}

void attributes_add_list(struct attributes *attributes, const char *name, const string_vector *items,
                         const char *value)
{
    if (items->count)
        arena_push(attributes->arena, &attributes->list, (struct attribute){ name, value, .items = items });
}

bool report_read_format(const char *format, bool *as_json, struct error *err)
{
    *as_json = format;
    return !format || text_equal_nocase(format, "json") ||
           error_set(err, ERR_SYNTAX, "illegal -F value \"%.40s\"; give json", format);
}

static json_t *json_of(const struct attribute *attribute)
{
    if (attribute->is_number)
        return json_integer(strtoll(attribute->value, NULL, 10));
    if (!attribute->items)
        return json_from_text(attribute->value);
    json_t *list = json_array();
    vector_each (item, attribute->items)
        json_array_append_new(list, json_from_text(*item));
    return list;
}

static json_t *object_of(const struct attributes *attributes)
{
    json_t *object = json_object();
    vector_each (attribute, &attributes->list) {
        /* A name may hold a user's bytes, and a key must be valid UTF-8. */
        json_auto_t *name = json_from_text(attribute->name);
        json_set_path(object, json_string_value(name), json_of(attribute));
    }
    return object;
}

/* Prints a value that is nested two levels deep in the document. Takes `value`. */
static void print_json(json_t *value)
{
    AUTO_BUFFER struct buffer text = { 0 };
    json_append(&text, value, JSON_LAYOUT_INDENT_4);
    for (const char *at = buffer_text(&text); *at; at++) {
        putchar(*at);
        if (*at == '\n')
            fputs("        ", stdout);
    }
}

static void print_json_start(const struct report *report)
{
    printf("{\n    \"timestamp\": %" PRId64 ",\n    \"pbs_version\": \"" PBS_VERSION
           "\",\n    \"pbs_server\": ",
           clock_wall_ms() / 1000);
    print_json(json_from_text(pbs_server(report->cache)));
}

static void print_text(const struct report *report, const char *name, const struct attributes *attributes)
{
    AUTO_BUFFER struct buffer variables = { 0 };
    show_line(stdout, "%s%s", report->title, name);
    vector_each (attribute, &attributes->list) {
        const char *variable = text_after(attribute->name, VARIABLE_LIST);
        if (variable)
            buffer_printf(&variables, "%s%s=%s", variables.size ? "," : "", variable, attribute->value);
        else
            show_line(stdout, "%*s%s = %s", *report->title ? 4 : 5, "", attribute->name, attribute->value);
    }
    if (variables.size)
        show_line(stdout, "    Variable_List = %s", variables.data);
    putchar('\n');
}

void report_add(struct report *report, const char *name, const struct attributes *attributes)
{
    if (!report->as_json) {
        print_text(report, name, attributes);
        return;
    }
    if (!report->count++) {
        print_json_start(report);
        printf(",\n    \"%s\": {\n        ", report->key);
    } else {
        fputs(",\n        ", stdout);
    }
    print_json(json_from_text(name));
    fputs(": ", stdout);
    print_json(object_of(attributes));
}

void report_end(const struct report *report)
{
    if (!report->as_json)
        return;
    if (!report->count)
        print_json_start(report);
    puts(report->count ? "\n    }\n}" : "\n}");
}

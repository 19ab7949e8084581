#include "cli/slurm/listing/json.h"

#include "base/duration.h"
#include "client/json_build.h"
#include "client/json_print.h"

static json_t *list_of(const char *text)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector items = text_split(&arena, text, ",");
    json_t *list = json_array();
    vector_each (item, &items)
        json_array_append_new(list, json_from_text(*item));
    return list;
}

static json_t *optional(struct value value, bool set, int64_t unit)
{
    bool infinite = value.kind == VALUE_DURATION && value.number >= DURATION_UNLIMITED;
    return json_pack("{sbsbsI}", "set", set && !infinite, "infinite", infinite, "number",
                     (json_int_t)(infinite ? 0 : value.number / unit));
}

static json_t *json_field_value(const struct json_field *field, const struct row *row)
{
    struct value value = field->shape == AS_BUILT || !field->get ? NO_VALUE : field->get(row);
    switch (field->shape) {
    case AS_TEXT:
        return json_from_text(value.text);
    case AS_INTEGER:
        return json_integer(value.number);
    case AS_BOOLEAN:
        return json_boolean(value.number);
    case AS_LIST:
        return list_of(value.text);
    case AS_OPTIONAL:
        return optional(value, value.kind != VALUE_ABSENT, 1);
    case AS_TIME:
        return optional(value, true, 1);
    case AS_MINUTES:
        return optional(value, value.kind != VALUE_ABSENT, 60);
    case AS_BUILT:
        break;
    }
    return field->build(row);
}

json_t *json_from_row(const struct json_field_table *table, const struct row *row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->count; i++)
        json_set_path(object, table->fields[i].path, json_field_value(&table->fields[i], row));
    return object;
}

struct json_document json_begin(const struct view *view, const char *key)
{
    printf("{\n  \"%s\": [", key);
    return (struct json_document){ .view = view };
}

void json_add(struct json_document *document, json_t *item)
{
    fputs(document->item_count++ ? ",\n    " : "\n    ", stdout);
    json_print(stdout, item, JSON_LAYOUT_ONE_LINE);
}

void json_end(const struct json_document *document)
{
    fputs("\n  ],\n  \"meta\": ", stdout);
    json_print(stdout,
               json_pack("{s{ss}s{s{ssssss}ssso}s{ss}}", "plugin", "data_parser", "data_parser/v0.0.42",
                         "slurm", "version", "major", "24", "micro", "0", "minor", "11", "release", "24.11.0",
                         "cluster", json_from_text(document->view->cluster_name), "rota", "version",
                         ROTA_VERSION),
               JSON_LAYOUT_ONE_LINE);
    fputs(",\n  \"errors\": [],\n  \"warnings\": []\n}\n", stdout);
}

void json_print_rows(const struct view *view, const char *key, const struct json_field_table *table,
                     const row_vector *rows)
{
    struct json_document document = json_begin(view, key);
    vector_each (row, rows)
        json_add(&document, json_from_row(table, row));
    json_end(&document);
}

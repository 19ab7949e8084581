#include "cli/slurm/listing/json.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/slurm/listing/table.h"
#include "client/json_print.h"
#include "os/files.h"
#include "os/users.h"

#include <string.h>
#include <unistd.h>

/* Values */

static bool needs_escapes(const char *text, size_t size)
{
    bool found = false;
    for (const unsigned char *at = (const unsigned char *)text, *end = at + size; at < end; at++)
        found |= *at < ' ' || *at > '~' || *at == '"' || *at == '\\';
    return found;
}

static void add_string(struct buffer *out, const char *text, size_t size)
{
    if (needs_escapes(text, size)) {
        AUTO_BUFFER struct buffer whole = { 0 };
        buffer_append(&whole, text, size);
        json_append(out, json_from_text(whole.data), JSON_LAYOUT_ONE_LINE);
        return;
    }
    char *at = buffer_reserve(out, size + 2);
    at[0] = at[size + 1] = '"';
    memcpy(at + 1, text, size);
    buffer_resize(out, out->size + size + 2);
}

static void add_list(struct json_document *document, const char *text)
{
    buffer_add(&document->out, "[");
    for (size_t size; *text; text += size + (text[size] == ',')) {
        size = strcspn(text, ",");
        if (!size)
            continue;
        json_write_comma(document);
        add_string(&document->out, text, size);
    }
    buffer_add(&document->out, "]");
}

static void add_optional(struct buffer *out, struct value value, bool set, bool in_minutes)
{
    if (value.kind == VALUE_DURATION && value.number >= DURATION_UNLIMITED) {
        buffer_add(out, JSON_INFINITE);
        return;
    }
    if (set)
        buffer_add(out, "{\"set\": true, \"infinite\": false, \"number\": ");
    else
        buffer_add(out, "{\"set\": false, \"infinite\": false, \"number\": ");
    value_add_number(in_minutes ? value.number / 60 : value.number, out);
    buffer_add(out, "}");
}

void json_write_value(struct json_document *document, enum json_shape shape, struct value value)
{
    struct buffer *out = &document->out;
    const char *text = value.text ? value.text : "";
    switch (shape) {
    case AS_TEXT:
        add_string(out, text, strlen(text));
        break;
    case AS_INTEGER:
        value_add_number(value.number, out);
        break;
    case AS_BOOLEAN:
        buffer_add(out, value.number ? "true" : "false");
        break;
    case AS_LIST:
        add_list(document, text);
        break;
    case AS_OPTIONAL:
    case AS_SET:
    case AS_MINUTES:
        add_optional(out, value, shape == AS_SET || value.kind != VALUE_ABSENT, shape == AS_MINUTES);
        break;
    case AS_CONSTANT:
    case AS_WRITTEN:
        buffer_add(out, text);
        break;
    }
}

void json_write_comma(struct json_document *document)
{
    if (document->out.data[document->out.size - 1] != '[')
        buffer_add(&document->out, ", ");
}

json_t *json_optional(struct maybe number)
{
    return json_pack("{sbsbsI}", "set", number.set, "infinite", false, "number",
                     (json_int_t)maybe_or(number, 0));
}

/* Rows */

/* A piece is constant text, and the field that follows it. The last piece has no field. */
struct json_piece {
    struct bytes text;
    const struct json_field *field;
};

struct json_template {
    const struct json_field_table *table;
    VECTOR(struct json_piece) pieces;
};

static void close_objects(const char *path, struct buffer *out)
{
    for (; *path; path++)
        buffer_repeat(out, '}', *path == '.');
}

/* Closes the objects that only the previous field is in, and opens those that only this one is in. */
static void add_key(const char *previous, const char *path, struct buffer *out)
{
    size_t shared = 0;
    for (size_t i = 0; path[i] && path[i] == previous[i]; i++)
        shared = path[i] == '.' ? i + 1 : shared;
    close_objects(previous + shared, out);
    buffer_add(out, *previous ? ", \"" : "\"");
    for (path += shared; *path; path++) {
        if (*path == '.')
            buffer_add(out, "\": {\"");
        else
            buffer_append(out, path, 1);
    }
    buffer_add(out, "\": ");
}

static void add_piece(struct arena *arena, struct json_template *template, struct buffer *text,
                      const struct json_field *field)
{
    arena_push(arena, &template->pieces,
               { { arena_copy(arena, text->data, text->size), text->size }, field });
    buffer_resize(text, 0);
}

static const struct json_template *make_template(struct arena *arena, const struct json_field_table *table)
{
    struct json_template *template = arena_new(arena, struct json_template);
    template->table = table;
    CLEANUP(json_document_free) struct json_document constant = { 0 };
    const char *previous = "";
    buffer_add(&constant.out, "{");
    for (const struct json_field *field = table->fields; field < table->fields + table->count; field++) {
        add_key(previous, field->path, &constant.out);
        previous = field->path;
        if (field->shape == AS_CONSTANT)
            buffer_add(&constant.out, field->constant);
        else if (field->shape != AS_WRITTEN && !field->get)
            json_write_value(&constant, field->shape, NO_VALUE);
        else
            add_piece(arena, template, &constant.out, field);
    }
    close_objects(previous, &constant.out);
    buffer_add(&constant.out, "}");
    add_piece(arena, template, &constant.out, NULL);
    return template;
}

static const struct json_template *template_of(struct json_document *document,
                                               const struct json_field_table *table)
{
    vector_each (template, &document->templates) {
        if ((*template)->table == table)
            return *template;
    }
    const struct json_template *template = make_template(&document->arena, table);
    arena_push(&document->arena, &document->templates, template);
    return template;
}

void json_write_row(struct json_document *document, const struct json_field_table *table,
                    const struct row *row)
{
    const struct json_template *template = template_of(document, table);
    vector_each (piece, &template->pieces) {
        const struct json_field *field = piece->field;
        buffer_append(&document->out, piece->text.data, piece->text.size);
        if (field && field->shape == AS_WRITTEN)
            field->write(document, row);
        else if (field)
            json_write_value(document, field->shape, field->get(row));
    }
}

/* Documents */

void json_open(struct json_document *document, const char *key, enum json_stamps stamps)
{
    document->stamps = stamps;
    buffer_printf(&document->out, "{\n  \"%s\": [", key);
}

struct json_document json_begin(const struct view *view, const char *key)
{
    struct json_document document = { view };
    json_open(&document, key, STAMPS_NONE);
    return document;
}

struct buffer *json_start_item(struct json_document *document)
{
    table_flush_if_large(&document->out);
    buffer_add(&document->out, document->item_count++ ? ",\n    " : "\n    ");
    return &document->out;
}

void json_add(struct json_document *document, json_t *item)
{
    json_append(json_start_item(document), item, JSON_LAYOUT_ONE_LINE);
}

void json_add_row(struct json_document *document, const struct json_field_table *table, const struct row *row)
{
    json_start_item(document);
    json_write_row(document, table, row);
}

static json_t *command_words(void)
{
    AUTO_BUFFER struct buffer line = { 0 };
    json_t *words = json_array();
    if (file_read("/proc/self/cmdline", 16 * MIB, &line, &(struct error){ 0 })) {
        for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
            json_array_append_new(words, json_from_text(line.data + at));
    }
    return words;
}

static json_t *make_meta(const char *cluster_name)
{
    AUTO_ARENA struct arena arena = { 0 };
    json_t *plugin = json_pack("{ss ss ss ss}", "type", "", "name", "", "data_parser", "data_parser/v0.0.42",
                               "accounting_storage", "accounting_storage/slurmdbd");
    json_t *client = json_pack("{so so so}", "source", json_from_text(ttyname(STDIN_FILENO)), "user",
                               json_from_text(user_name(&arena, getuid())), "group",
                               json_from_text(group_name(&arena, getgid())));
    json_t *slurm = json_pack("{s{ss ss ss} ss so}", "version", "major", "24", "micro", "0", "minor", "11",
                              "release", "24.11.0", "cluster", json_from_text(cluster_name));
    return json_pack("{so so so so s{ss}}", "plugin", plugin, "client", client, "command", command_words(),
                     "slurm", slurm, "rota", "version", ROTA_VERSION);
}

void json_end(struct json_document *document)
{
    struct buffer *out = &document->out;
    buffer_add(out, "\n  ]");
    if (document->stamps == STAMPS_UPDATE_AND_BACKFILL) {
        buffer_add(out, ",\n  \"last_backfill\": ");
        json_write_value(document, AS_SET, NO_VALUE);
    }
    if (document->stamps != STAMPS_NONE) {
        buffer_add(out, ",\n  \"last_update\": ");
        json_write_value(document, AS_SET, value_time(document->view->now_ms));
    }
    buffer_add(out, ",\n  \"meta\": ");
    json_append(out, make_meta(document->view->cluster_name), JSON_LAYOUT_ONE_LINE);
    buffer_add(out, ",\n  \"errors\": [],\n  \"warnings\": []\n}\n");
    table_flush(out);
    json_document_free(document);
}

void json_document_free(struct json_document *document)
{
    buffer_free(&document->out);
    arena_free(&document->arena);
    *document = (struct json_document){ 0 };
}

void json_print_rows(const struct view *view, const char *key, const struct json_field_table *table,
                     const row_vector *rows)
{
    struct json_document document = { view };
    json_open(&document, key, table->stamps);
    vector_each (row, rows)
        json_add_row(&document, table, row);
    json_end(&document);
}

void json_print_object(json_t *object, const char *cluster_name)
{
    json_object_set_new(object, "meta", make_meta(cluster_name));
    json_object_set_new(object, "errors", json_array());
    json_object_set_new(object, "warnings", json_array());
    json_print_document(stdout, object);
}

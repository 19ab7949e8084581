#include "cli/slurm/listing/format.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    NAMED_WIDTH = 20,
    MAX_WIDTH = 65536,
    HELP_WIDTH = 100,
};

static const struct field *find_letter(const struct field_table *table, char letter)
{
    for (size_t i = 0; letter && i < table->count; i++) {
        if (table->fields[i].letter == letter)
            return &table->fields[i];
    }
    return NULL;
}

static const struct field *find_name(const struct field_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++) {
        if (text_equal_nocase(table->fields[i].name, name))
            return &table->fields[i];
    }
    return NULL;
}

/* Reads "[.][WIDTH]". */
static bool scan_width(const char **cursor, struct column *column, struct error *err)
{
    uint64_t width = 0;
    column->right = **cursor == '.';
    *cursor += column->right;
    if (isdigit((unsigned char)**cursor) && !number_scan(cursor, MAX_WIDTH, &width))
        return error_set(err, ERR_INVALID, "a column can be at most %d wide", MAX_WIDTH);
    column->width = (uint32_t)width;
    return true;
}

static void add_all_letters(struct arena *arena, const struct field_table *table, struct layout *layout)
{
    layout->delimiter = "|";
    for (const char *at = table->all; *at; at++)
        arena_push(arena, &layout->columns, { find_letter(table, *at), .suffix = at[1] ? "|" : "" });
}

/* Reads the literal text up to the next field. "%%" stands for a percent sign, and so does a "%" at the end
 * of the format. */
static const char *scan_literal(struct arena *arena, const char **cursor)
{
    char *text = arena_alloc(arena, strlen(*cursor) + 1), *to = text;
    const char *at = *cursor;
    while (*at && (*at != '%' || at[1] == '%' || !at[1])) {
        *to++ = *at;
        at += at[0] == '%' && at[1] ? 2 : 1;
    }
    *cursor = at;
    return text;
}

bool format_parse_letters(struct arena *arena, const struct field_table *table, const char *text,
                          struct layout *layout, struct error *err)
{
    if (text_equal_nocase(text, "%all")) {
        layout->prefix = "";
        add_all_letters(arena, table, layout);
        return true;
    }
    layout->delimiter = strchr(text, '|') ? "|" : NULL;
    layout->prefix = scan_literal(arena, &text);
    while (*text) {
        struct column column = { 0 };
        text++;
        if (!scan_width(&text, &column, err))
            return false;
        column.field = find_letter(table, *text);
        if (!column.field)
            return error_set(err, ERR_SYNTAX,
                             "Invalid %s format specification: %.1s; --helpformat lists the letters",
                             table->noun, text);
        text++;
        column.suffix = scan_literal(arena, &text);
        arena_push(arena, &layout->columns, column);
    }
    return true;
}

bool format_parse_names(struct arena *arena, const struct field_table *table, const char *text,
                        struct layout *layout, struct error *err)
{
    layout->prefix = "";
    layout->delimiter = strchr(text, '|') ? "|" : NULL;
    string_vector items = text_split(arena, text, ",");
    vector_each (item, &items) {
        const char *colon = strchrnul(*item, ':'), *name = arena_copy(arena, *item, (size_t)(colon - *item));
        if (text_equal_nocase(name, "all")) {
            add_all_letters(arena, table, layout);
            continue;
        }
        struct column column = { find_name(table, name), NAMED_WIDTH, .suffix = *colon ? colon + 1 : "" };
        if (!column.field)
            return error_set(err, ERR_SYNTAX,
                             "Invalid %s format specification: %.60s; --helpFormat lists the names",
                             table->noun, name);
        if (*colon && !scan_width(&column.suffix, &column, err))
            return false;
        arena_push(arena, &layout->columns, column);
    }
    return true;
}

static const struct field *find_shortened(const struct field_table *table, const char *name)
{
    const struct field *found = find_name(table, name);
    for (size_t i = 0; !found && *name && i < table->count; i++) {
        if (text_after_nocase(table->fields[i].name, name))
            found = &table->fields[i];
    }
    return found;
}

/* A width of 0 selects the field's default width. */
static struct column accounting_column(const struct field *field, int64_t width)
{
    width = width ? width : field->width;
    return (struct column){ field, (uint32_t)imaxabs(width), width > 0, " " };
}

bool format_parse_accounting(struct arena *arena, const struct field_table *table, const char *text,
                             struct layout *layout, struct error *err)
{
    layout->prefix = "";
    string_vector items = text_split(arena, text, ", \t\n");
    vector_each (item, &items) {
        const char *percent = strchrnul(*item, '%');
        const char *name = arena_copy(arena, *item, (size_t)(percent - *item));
        int64_t width = 0;
        if (*percent && percent[1] &&
            (!number_parse_i64(percent + 1, &width) || width > MAX_WIDTH || width < -MAX_WIDTH))
            return error_set(err, ERR_SYNTAX,
                             "cannot read the width in \"%.60s\"; write State%%20 or State%%-20", *item);
        if (text_equal_nocase(name, "all")) {
            for (size_t i = 0; i < table->count; i++)
                arena_push(arena, &layout->columns, accounting_column(&table->fields[i], width));
            continue;
        }
        const struct field *field = find_shortened(table, name);
        if (!field)
            return error_set(err, ERR_SYNTAX,
                             "Invalid field requested: \"%.60s\"; --helpformat lists the fields", name);
        arena_push(arena, &layout->columns, accounting_column(field, width));
    }
    return true;
}

void format_make_parsable(struct layout *layout, const char *delimiter, bool after_last)
{
    layout->sacct_style = false;
    layout->delimiter = delimiter;
    for (size_t i = 0; i < layout->columns.count; i++) {
        layout->columns.items[i].width = 0;
        layout->columns.items[i].suffix = after_last || i + 1 < layout->columns.count ? delimiter : "";
    }
}

bool format_parse_order(struct arena *arena, const struct field_table *table, const char *text,
                        sort_order *order, struct error *err)
{
    string_vector items = text_split(arena, text, ",");
    vector_each (item, &items) {
        for (const char *at = *item; *at;) {
            bool descending = *at == '-';
            at += *at == '-' || *at == '+';
            const struct field *field = find_name(table, at);
            size_t length = field ? strlen(at) : 1;
            field = field ? field : find_letter(table, *at);
            if (!field)
                return error_set(err, ERR_SYNTAX,
                                 "Invalid sort specification: %.60s; use the letters of --format, as in P,-t",
                                 *item);
            if (field->get)
                arena_push(arena, order, { field->get, descending });
            at += length;
        }
    }
    return true;
}

void format_print_help(const struct field_table *table, bool letters)
{
    size_t shown = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct field *field = &table->fields[i];
        if (letters ? !field->letter : !isalpha((unsigned char)field->name[0]))
            continue;
        if (shown++)
            putchar(shown % 4 == 1 ? '\n' : ' ');
        if (letters)
            printf("%%%c ", field->letter);
        printf("%-*s", letters ? 16 : 19, field->name);
    }
    putchar('\n');
}

static void print_fields(const struct field_table *table, bool have_values)
{
    int width = 0;
    for (const struct field *field = table->fields; field < table->fields + table->count; field++) {
        if (!field->get == have_values || !isalpha((unsigned char)field->name[0]))
            continue;
        struct short_text name =
            short_text_printf("%s%s%.1s", field->name, field->letter ? "/%" : "", &field->letter);
        if (!width)
            printf("\nFields of each %s%s:", table->noun, have_values ? "" : ", with no value");
        if (!width || width + (int)strlen(name.text) >= HELP_WIDTH)
            width = printf("\n ");
        width += printf(" %s", name.text);
    }
    if (width)
        putchar('\n');
}

void format_print_support(const struct field_table *table)
{
    print_fields(table, true);
    print_fields(table, false);
}

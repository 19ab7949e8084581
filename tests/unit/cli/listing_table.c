#include "cli/slurm/listing/format.h"
#include "cli/slurm/listing/json.h"
#include "cli/slurm/listing/sacct_fields.h"
#include "cli/slurm/listing/sinfo_fields.h"
#include "cli/slurm/listing/squeue_fields.h"
#include "cli/slurm/listing/steps.h"

#include "unit.h"

typedef bool format_parser(struct arena *, const struct field_table *, const char *, struct layout *,
                           struct error *);

static void assert_line(format_parser *parse, const char *format, const struct job *job, const char *expected)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_VIEW struct view view = { .arena = &arena, .task_list_limit = 16 };
    AUTO_BUFFER struct buffer out = { 0 };
    struct layout layout = { .sacct_style = parse == format_parse_accounting };
    assert_true(parse(&arena, layout.sacct_style ? &sacct_fields : &squeue_job_fields, format, &layout,
                      &(struct error){ 0 }));
    table_add_row(&layout, &(struct row){ &view, .job = job }, &out);
    buffer_resize(&out, out.size - 1);
    assert_string_equal(buffer_text(&out), expected);
}

static void assert_refused(format_parser *parse, const struct field_table *table, const char *format,
                           const char *words)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    assert_false(parse(&arena, table, format, &(struct layout){ 0 }, &err));
    assert_mentions(err.text, words);
}

#define NAMED(text) (&(struct job){ .id = 123456, .spec = &(struct job_spec){ .name = (text) } })

TEST(a_width_pads_and_cuts_and_other_text_is_kept)
{
    assert_line(format_parse_letters, "<%3j|%.7j|%7j|%j 100%% %", NAMED("abcde"),
                "<abc|  abcde|abcde  |abcde 100% %");
}

TEST(a_named_field_is_twenty_wide_unless_a_colon_follows)
{
    assert_line(format_parse_names, "NAME,name:#x#,Name:.4|", NAMED("ab"), "ab                  ab#x#  ab|");
}

TEST(sacct_marks_cut_text_and_never_cuts_a_number)
{
    assert_line(format_parse_accounting, "jobn%4,JobName%-7,DBIndex%2", NAMED("abcde"),
                "abc+ abcde   123456 ");
}

TEST(a_cut_never_splits_a_character)
{
    assert_line(format_parse_letters, "%4j|", NAMED("ab\xe2\x82\xac"), "ab  |");
}

TEST(a_name_cannot_forge_a_row)
{
    assert_line(format_parse_letters, "%j", NAMED("a\n7 R\x1b[2J"), "a?7 R?[2J");
}

TEST(bad_formats_are_refused_with_the_cure)
{
    assert_refused(format_parse_letters, &squeue_job_fields, "%5", "--helpformat");
    assert_refused(format_parse_letters, &squeue_step_fields, "%T", "Invalid job step format");
    assert_refused(format_parse_letters, &sinfo_fields, "%99999999999999999999N", "at most");
    assert_refused(format_parse_names, &squeue_job_fields, "name,nonsense:4", "nonsense");
    assert_refused(format_parse_accounting, &sacct_fields, "state%x", "State%20");
    assert_refused(format_parse_accounting, &sacct_fields, "%4", "Invalid field requested");
}

TEST(every_letter_of_all_has_exactly_one_field)
{
    const struct field_table *tables[] = { &squeue_job_fields, &squeue_step_fields, &sinfo_fields };
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (const char *letter = tables[t]->all; *letter; letter++) {
            size_t found = 0;
            for (size_t i = 0; i < tables[t]->count; i++)
                found += tables[t]->fields[i].letter == *letter;
            assert_int_equal(found, 1);
        }
    }
}

TEST(a_long_list_of_tasks_is_shortened_and_keeps_its_throttle)
{
    struct job job = { .id = 9,
                       .array_id = 7,
                       .tasks = "1,4,9,16,25,36,49,64",
                       .throttle = 2,
                       .spec = &(struct job_spec){ 0 } };
    assert_line(format_parse_letters, "%i", &job, "7_[1,4,9,16,25,...%2]");
}

TEST(a_block_is_cut_to_the_tasks_that_are_named)
{
    AUTO_ARENA struct arena arena = { 0 };
    step_ref_vector refs = { 0 };
    assert_true(step_refs_parse(&arena, "7_[5-6,9],8_1,7_2000000", &refs, &(struct error){ 0 }));
    struct job job = { .id = 7, .array_id = 7, .tasks = "0-999999", .spec = &(struct job_spec){ 0 } };
    step_refs_cut_block(&arena, &refs, &job);
    assert_line(format_parse_letters, "%i", &job, "7_[5-6,9]");
}

TEST(sizes_take_the_largest_exact_unit_or_the_one_asked_for)
{
    static const struct {
        uint64_t mib;
        char unit;
        const char *text;
    } cases[] = { { 0, 0, "0" },     { 1500, 0, "1500M" },  { 1536, 0, "1.50G" },
                  { 2048, 0, "2G" }, { 500, 'G', "0.49G" }, { 2, 'K', "2048K" } };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer out = { 0 };
        view_add_size(&(struct view){ .unit = cases[i].unit }, cases[i].mib, 'M', &out);
        assert_string_equal(buffer_text(&out), cases[i].text);
    }
}

TEST(ids_sort_by_value_and_equal_rows_keep_their_order)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_VIEW struct view view = { .arena = &arena };
    const struct job_spec a = { .name = "a" }, b = { .name = "b" };
    const struct job jobs[] = { { .id = 10, .spec = &a },
                                { .id = 9, .spec = &b },
                                { .id = 100, .spec = &a } };
    static const struct {
        const char *order;
        uint64_t ids[3];
    } cases[] = { { "i", { 9, 10, 100 } }, { "-j", { 9, 10, 100 } }, { "Name,-i", { 100, 10, 9 } } };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        row_vector rows = { 0 };
        sort_order order = { 0 };
        for (size_t j = 0; j < COUNT_OF(jobs); j++)
            arena_push(&arena, &rows, { &view, .job = &jobs[j] });
        assert_true(
            format_parse_order(&arena, &squeue_job_fields, cases[i].order, &order, &(struct error){ 0 }));
        table_sort(&rows, &order);
        for (size_t j = 0; j < COUNT_OF(jobs); j++)
            assert_int_equal(rows.items[j].job->id, cases[i].ids[j]);
    }
}

TEST(json_replaces_bytes_that_are_not_utf8)
{
    /* The text has a stray byte, an overlong form, a surrogate, a valid character, and a character that is
     * cut short. */
    json_t *text = json_from_text("\xff|\xc0\x80|\xed\xa0\x80|\xe2\x82\xac|\xe2\x82");
    assert_string_equal(json_string_value(text),
                        "\ufffd|\ufffd\ufffd|\ufffd\ufffd\ufffd|\u20ac|\ufffd\ufffd");
    json_decref(text);
}

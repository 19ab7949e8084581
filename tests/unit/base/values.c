/* These tests cover numbers, sizes, durations, text and errors. */
#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"

#include "unit.h"

#include <errno.h>
#include <string.h>

TEST(a_number_must_be_whole_and_fit)
{
    uint64_t wide;
    uint32_t narrow;
    int64_t negative;
    assert_true(number_parse_u64("18446744073709551615", &wide) && wide == UINT64_MAX);
    assert_true(number_parse_i64("-12", &negative) && negative == -12);
    assert_false(number_parse_u64("18446744073709551616", &wide));
    assert_false(number_parse_i64("9223372036854775808", &negative));
    static const char *const texts[] = { "", " 1", "1 ", "-1", "+1", "1.0", "0x1", "4294967296" };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(number_parse_u32(texts[i], &narrow));
}

TEST(arithmetic_on_huge_numbers_does_not_wrap)
{
    assert_int_equal(number_multiply(UINT64_C(1) << 32, UINT64_C(1) << 32), UINT64_MAX);
    assert_int_equal(number_divide_up(UINT64_MAX, 2), UINT64_C(1) << 63);
}

TEST(sizes_are_read_in_every_spelling)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {
        { "300", 300 * MIB }, { "1.5G", 1536 * MIB }, { "2gb", 2 * GIB },
        { "2GiB", 2 * GIB },  { "1t", 1024 * GIB },   { "0", 0 },
        { "0.001K", 2 },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t bytes = 1;
        assert_true(size_parse(cases[i].text, MIB, &bytes, &(struct error){ 0 }));
        assert_int_equal(bytes, cases[i].bytes);
    }
    static const char *const wrong[] = { "", "G", "1.", "1,5G", "-1", "1X", "1GG", "1 G", "9999999P" };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(size_parse(wrong[i], MIB, &(uint64_t){ 0 }, &(struct error){ 0 }));
}

TEST(a_size_is_shown_in_the_largest_unit_that_divides_it)
{
    assert_string_equal(size_text(0).text, "0");
    assert_string_equal(size_text(1).text, "1M");
    assert_string_equal(size_text(3000 * MIB).text, "3000M");
    assert_string_equal(size_text(2 * GIB).text, "2G");
    assert_string_equal(size_text(GIB << 30).text, "1024P");
}

TEST(durations_are_read_in_every_form)
{
    static const struct {
        const char *text, *shown, *as_limit;
    } cases[] = {
        { "90", "1:30:00", "01:30:00" },
        { "5:01", "5:01", "00:06:00" },
        { "25:00:00", "1-01:00:00", "1-01:00:00" },
        { "2-12", "2-12:00:00", "2-12:00:00" },
        { "0-1:2", "1:02:00", "01:02:00" },
        { "1-2:3:4", "1-02:03:04", "1-02:04:00" },
        { "0", "0:00", "UNLIMITED" },
        { "Infinite", "UNLIMITED", "UNLIMITED" },
        { "4294967295-0", "UNLIMITED", "UNLIMITED" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t seconds = -1;
        assert_true(duration_parse(cases[i].text, &seconds, &(struct error){ 0 }));
        assert_string_equal(duration_text(seconds).text, cases[i].shown);
        assert_true(duration_parse_limit(cases[i].text, &seconds, &(struct error){ 0 }));
        assert_string_equal(duration_padded_text(seconds).text, cases[i].as_limit);
    }
    static const char *const wrong[] = { "", "1h", "1:", "1-", "-2", "1:2:3:4", "1-2-3", "1.5" };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(duration_parse(wrong[i], &(int64_t){ 0 }, &(struct error){ 0 }));
}

TEST(splitting_leaves_out_empty_pieces)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector pieces = text_split(&arena, ",a,,b c,", ", ");
    assert_string_equal(text_join(&arena, &pieces, "|"), "a|b|c");
    assert_int_equal(text_split(&arena, NULL, ",").count, 0);
}

TEST(a_list_has_only_whole_items)
{
    assert_true(text_list_has("big,fast", "fast"));
    assert_false(text_list_has("big,fast", "fas"));
    assert_false(text_list_has(NULL, "big"));
}

TEST(control_characters_are_masked_and_other_text_is_kept)
{
    AUTO_BUFFER struct buffer out = { 0 };
    text_append_printable(&out, "a\033[1m\n\177\xc2\x9b caf\u00e9\u00a0");
    assert_string_equal(buffer_text(&out), "a?[1m??? caf\u00e9\u00a0");
}

TEST(an_error_gains_context_and_keeps_its_code_and_errno)
{
    struct error err;
    errno = ENOENT;
    assert_false(error_errno(&err, "cannot open %s", "x"));
    assert_int_equal(errno, ENOENT);
    assert_false(error_wrap(&err, "line %d", 3));
    assert_string_equal(err.text, "line 3: cannot open x: No such file or directory");
    assert_int_equal(err.code, ERR_SYSTEM);
    error_prefix(&err, "%2000d", 1);
    assert_int_equal(strlen(err.text), sizeof err.text - 1);
}

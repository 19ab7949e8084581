/* These tests cover sets of array task ids. */
#include "base/ranges.h"

#include "seeded.h"
#include "unit.h"

enum {
    SPAN = 96,
};

static void expect_formats(const char *text, const char *compact, const char *plain)
{
    AUTO_RANGES struct ranges set = { 0 };
    AUTO_BUFFER struct buffer out = { 0 };
    struct error err;
    assert_true(ranges_parse(&set, text, &err));
    ranges_format(&set, &out);
    assert_string_equal(buffer_text(&out), compact);
    buffer_resize(&out, 0);
    ranges_format_plain(&set, &out);
    assert_string_equal(buffer_text(&out), plain);
}

TEST(ranges_are_sorted_and_merged)
{
    expect_formats("7", "7", "7");
    expect_formats("3,1,2,2", "1-3", "1-3");
    expect_formats("1-10:3", "1-10:3", "1-10:3");
    expect_formats("1-6:2,40", "1-5:2,40", "1,3,5,40");
    expect_formats("0-8:2,1-9:2", "0-9", "0-9");
    expect_formats("1,3-5", "1,3-5", "1,3-5");
}

TEST(unreadable_ranges_are_refused)
{
    static const char *const texts[] = {
        "", "1,", ",1", "5-1", "1-", "1-5:0", "1:2", "-1", "a", "1 2", "4000001", "99999999999999999999999",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_RANGES struct ranges set = { 0 };
        struct error err;
        assert_false(ranges_parse(&set, texts[i], &err));
        assert_mentions(err.text, "as in 1-9:2,40");
    }
}

TEST(ranges_that_repeat_millions_of_ids_are_refused)
{
    AUTO_RANGES struct ranges set = { 0 };
    struct error err;
    assert_false(ranges_parse(&set, "0-4000000,0-4000000,0-4000000", &err));
    assert_int_equal(err.code, ERR_TOO_LARGE);
}

TEST(a_million_ids_stay_one_range_as_they_are_taken_in_order)
{
    AUTO_RANGES struct ranges waiting = { 0 }, done = { 0 };
    struct error err;
    assert_true(ranges_parse(&waiting, "0-999999", &err));
    for (uint32_t id = 0; id < 1000; id++) {
        assert_true(ranges_remove(&waiting, id));
        ranges_add(&done, id ^ 1);
    }
    assert_int_equal(ranges_count(&waiting), 999000);
    assert_int_equal(waiting.runs.count, 1);
    assert_int_equal(done.runs.count, 1);
}

static void expect_members(const struct ranges *set, const bool *bitmap)
{
    uint32_t count = 0, last = 0;
    for (uint32_t id = 0; id < SPAN; id++) {
        assert_int_equal(ranges_contain(set, id), bitmap[id]);
        if (bitmap[id] && !count++)
            assert_int_equal(ranges_first(set), id);
        last = bitmap[id] ? id : last;
    }
    assert_int_equal(ranges_count(set), count);
    assert_int_equal(ranges_empty(set), count == 0);
    if (count)
        assert_int_equal(ranges_last(set), last);
}

static void expect_round_trip(const struct ranges *set, const bool *bitmap,
                              void (*format)(const struct ranges *, struct buffer *))
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_RANGES struct ranges again = { 0 };
    struct error err;
    format(set, &text);
    assert_true(!text.size || ranges_parse(&again, text.data, &err));
    expect_members(&again, bitmap);
}

static struct ranges random_set(uint64_t *seed, bool *bitmap)
{
    struct ranges set = { 0 };
    AUTO_BUFFER struct buffer text = { 0 };
    for (uint32_t runs = 1 + seeded_below(seed, 3); runs; runs--) {
        uint32_t first = seeded_below(seed, SPAN), step = 1 + seeded_below(seed, 5);
        uint32_t last = first + (seeded_below(seed, 3) ? seeded_below(seed, SPAN - first) : 0);
        buffer_separate(&text, ",");
        buffer_printf(&text, "%u-%u:%u", first, last, step);
        for (uint32_t id = first; id <= last; id += step)
            bitmap[id] = true;
    }
    assert_true(ranges_parse(&set, text.data, &(struct error){ 0 }));
    return set;
}

static void combine_at_random(uint64_t *seed, struct ranges *set, bool *bitmap)
{
    bool other_bitmap[SPAN] = { 0 }, common[SPAN], overlap = false, adding = seeded_below(seed, 2);
    AUTO_RANGES struct ranges other = random_set(seed, other_bitmap);
    for (uint32_t id = 0; id < SPAN; id++) {
        common[id] = bitmap[id] && other_bitmap[id];
        overlap |= common[id];
        bitmap[id] = other_bitmap[id] ? adding : bitmap[id];
    }
    assert_int_equal(ranges_overlap(set, &other), overlap);
    if (adding) {
        ranges_add_all(set, &other);
        return;
    }
    AUTO_RANGES struct ranges taken = ranges_extract(set, &other);
    expect_members(&taken, common);
}

TEST(ranges_behave_as_a_bitmap)
{
    for (uint64_t round = 0; round < 200; round++) {
        AUTO_RANGES struct ranges set = { 0 };
        bool bitmap[SPAN] = { 0 };
        uint64_t seed = round;
        for (int move = 0; move < 100; move++) {
            uint32_t id = seeded_below(&seed, SPAN), choice = seeded_below(&seed, 5);
            if (choice < 2)
                ranges_add(&set, id);
            else if (choice < 4)
                assert_int_equal(ranges_remove(&set, id), bitmap[id]);
            if (choice < 4)
                bitmap[id] = choice < 2;
            else
                combine_at_random(&seed, &set, bitmap);
            expect_members(&set, bitmap);
            expect_round_trip(&set, bitmap, ranges_format);
            expect_round_trip(&set, bitmap, ranges_format_plain);
        }
    }
}

TEST(ids_added_in_any_order_end_as_one_range)
{
    for (uint64_t round = 0; round < 200; round++) {
        AUTO_RANGES struct ranges set = { 0 };
        uint64_t seed = round;
        while (ranges_count(&set) < SPAN)
            ranges_add(&set, seeded_below(&seed, SPAN));
        assert_int_equal(set.runs.count, 1);
    }
}

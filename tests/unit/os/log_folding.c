/* These tests cover which lines of a flood the log leaves out. */
#include "os/log_folding.h"

#include "base/text.h"
#include "unit.h"

static uint64_t reported;

static void add_up(const char *line, uint64_t left_out)
{
    (void)line;
    reported += left_out;
}

/* Counts how many of 5,000 lines would be written. `example` makes each line from the line's number. */
#define count_written(format, example)                                                           \
    ({                                                                                           \
        struct log_folding folding = { 0 };                                                      \
        uint64_t written = reported = 0;                                                         \
        for (int i = 0; i < 5000; i++)                                                           \
            written += !log_folding_count(&folding, format, short_text_printf(example, i).text); \
        log_folding_reset(&folding, add_up);                                                     \
        assert_int_equal(written + reported, 5000);                                              \
        written;                                                                                 \
    })

TEST(lines_that_differ_only_in_numbers_are_folded)
{
    assert_int_equal(count_written("turned away user %u: %s", "turned away user %d: no"), LOG_MAX_LIKE_LINES);
    assert_int_equal(count_written("turned away %s", "turned away 10.0.0.1:%d"), LOG_MAX_LIKE_LINES);
}

TEST(lines_that_quote_any_text_are_folded_by_their_format)
{
    assert_int_equal(count_written("cannot open %s", "cannot open file%d"), LOG_MAX_LINES_OF_FORMAT);
    assert_int_equal(count_written("refused: %s", "refused: node n%d"), LOG_MAX_LINES_OF_FORMAT);
}

TEST(every_node_gets_its_own_lines_until_it_repeats_itself)
{
    assert_int_equal(count_written("node %s is here", "node n%d is here"), 5000);
    assert_int_equal(count_written("lost node %s", "lost node %d"), 5000);
    assert_int_equal(count_written("node %s has %d jobs", "node n1 has %d jobs"), LOG_MAX_LIKE_LINES);
}

TEST(a_flood_hides_neither_another_reason_nor_the_next_period)
{
    struct log_folding folding = { 0 };
    for (int i = 0; i < 5000; i++)
        log_folding_count(&folding, "refused: %s", "refused: it is mute");
    assert_int_equal(log_folding_count(&folding, "refused: %s", "refused: it has no certificate"), 0);
    log_folding_reset(&folding, add_up);
    assert_int_equal(log_folding_count(&folding, "refused: %s", "refused: it is mute"), 0);
    log_folding_reset(&folding, add_up);
}

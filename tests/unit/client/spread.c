#include "client/spread.h"

#include "unit.h"

static struct spread spread_of_values(double noise, size_t count, const double *values)
{
    static const struct job job;
    AUTO_ARENA struct arena arena = { 0 };
    sample_vector samples = { 0 };
    for (size_t i = 0; i < count; i++)
        arena_push(&arena, &samples, (struct sample){ values[i], &job });
    return spread_of(&samples, noise);
}

#define SPREAD(noise, ...) \
    spread_of_values(noise, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double), (double[]){ __VA_ARGS__ })

TEST(a_spread_has_its_quantiles_and_the_outliers_at_both_ends)
{
    struct spread spread = SPREAD(1, 100, 900, 102, 98, 3, 101, 99, 103, 97, 104);
    assert_float_equal(spread.least, 3, 0);
    assert_float_equal(spread.median, 100.5, 0);
    assert_float_equal(spread.ninetieth, 104, 0);
    assert_float_equal(spread.most, 900, 0);
    assert_int_equal(spread.low_outliers, 1);
    assert_int_equal(spread.high_outliers, 1);
    assert_int_equal(SPREAD(1, 10, 10, 11, 90).high_outliers, 1);
}

TEST(an_even_spread_or_a_small_difference_has_no_outliers)
{
    assert_int_equal(SPREAD(1, 1, 20, 40, 60, 80, 100, 130).high_outliers, 0);
    assert_int_equal(SPREAD(1000, 5, 5, 5, 5, 5, 500).high_outliers, 0);
    assert_int_equal(SPREAD(1, 5, 5, 500).high_outliers, 0);
    assert_float_equal(SPREAD(1, 7).ninetieth, 7, 0);
}

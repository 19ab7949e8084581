#include "cli/slurm/listing/sorter.h"

#include "base/number.h"
#include "unit.h"

enum {
    ITEM_COUNT = 1000,
    STEP = 7919, /* A prime, so that its multiples visit every number once. */
    LARGEST_WORDS = 5000,
};

static int ascending(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int descending(const void *a, const void *b, const void *unused)
{
    return -ascending(a, b, unused);
}

/* An item repeats its number. A few items are larger than one read of the file. */
static size_t words_of(uint32_t number)
{
    return number % 100 ? 1 + number % 7 : LARGEST_WORDS;
}

static void add_items(struct sorter *sorter)
{
    uint32_t words[LARGEST_WORDS];
    for (uint32_t i = 0; i < ITEM_COUNT; i++) {
        uint32_t number = i * STEP % ITEM_COUNT;
        for (size_t word = 0; word < words_of(number); word++)
            words[word] = number;
        sorter_add(sorter, (struct bytes){ (const char *)words, words_of(number) * sizeof *words });
    }
}

static void expect_item(struct sorter *sorter, uint32_t number)
{
    struct bytes item = sorter_take(sorter);
    assert_int_equal(item.size, words_of(number) * sizeof number);
    assert_memory_equal(item.data + item.size - sizeof number, &number, sizeof number);
}

static bool is_even(const void *item, void *expected)
{
    assert_int_equal(*(const uint32_t *)item, (*(uint32_t *)expected)++);
    return *(const uint32_t *)item % 2 == 0;
}

TEST(items_are_sorted_and_sifted_alike_in_any_amount_of_memory)
{
    const size_t limits[] = { 1, 4096, 100000, SIZE_MAX };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        AUTO_SORTER struct sorter sorter = { ascending, NULL, limits[i] };
        add_items(&sorter);
        assert_int_equal(sorter.batches.count > 0, limits[i] != SIZE_MAX);
        sorter_sift(&sorter, is_even, &(uint32_t){ 0 }, descending);
        for (uint32_t number = ITEM_COUNT; number; number -= 2)
            expect_item(&sorter, number - 2);
        assert_null(sorter_take(&sorter).data);
        assert_true(sorter_check(&sorter, &(struct error){ 0 }));
    }
}

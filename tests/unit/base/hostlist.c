/* These tests cover expanding, folding and sorting lists of hosts. */
#include "base/hostlist.h"

#include "base/text.h"
#include "seeded.h"
#include "unit.h"

static string_vector expand(struct arena *arena, const char *text)
{
    string_vector names = { 0 };
    assert_true(hostlist_expand(arena, text, &names, &(struct error){ 0 }));
    return names;
}

static void expect_both_ways(const char *folded, const char *plain)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer out = { 0 };
    string_vector names = expand(&arena, folded);
    assert_string_equal(text_join(&arena, &names, " "), plain);
    hostlist_fold(&names, &out);
    assert_string_equal(buffer_text(&out), folded);
}

TEST(a_host_list_keeps_its_order_repeats_and_padding)
{
    expect_both_ways("", "");
    expect_both_ways("n[1-3,7],login", "n1 n2 n3 n7 login");
    expect_both_ways("n[08-10]", "n08 n09 n10");
    expect_both_ways("n[9-10,010]", "n9 n10 n010");
    expect_both_ways("n[3,1,1]", "n3 n1 n1");
}

TEST(several_brackets_in_a_name_multiply)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = expand(&arena, " r[1-2]n[1,3]-ib\n");
    assert_string_equal(text_join(&arena, &names, " "), "r1n1-ib r1n3-ib r2n1-ib r2n3-ib");
}

TEST(a_malformed_or_enormous_host_list_is_refused)
{
    static const char *const texts[] = {
        "n[",
        "n[1",
        "n]",
        "n[]",
        "n[3-1]",
        "n[a]",
        "n[1,]",
        "n[1-]",
        "n[[1]]",
        "n[0-262144]",
        "a[1-1000]b[1-1000]",
        "n[0-9223372036854775807]",
        "n[1-200000][1][1][1][1][1][1][1][1]",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct error err;
        assert_false(hostlist_expand(&arena, texts[i], &(string_vector){ 0 }, &err));
        assert_mentions(err.text, texts[i]);
    }
}

TEST(hosts_sort_by_the_value_of_their_numbers)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = expand(&arena, "n10,r2n1,n9,n,r10n1,n9,a");
    hostlist_sort_unique(&names);
    assert_string_equal(text_join(&arena, &names, " "), "a n n9 n10 r2n1 r10n1");
}

TEST(any_names_survive_folding)
{
    static const char *const stems[] = { "n", "r1n", "", "gpu-", "x1234567890123456" };
    for (uint64_t round = 0; round < 2000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        AUTO_BUFFER struct buffer folded = { 0 };
        string_vector names = { 0 };
        uint64_t seed = round;
        for (int group = 0; group < 4; group++) {
            const char *stem = stems[seeded_below(&seed, COUNT_OF(stems))];
            const char *tail = seeded_below(&seed, 6) ? "" : "b";
            uint32_t number = seeded_below(&seed, 110), width = seeded_below(&seed, 4);
            for (uint32_t count = seeded_below(&seed, 12); count; count--, number++) {
                width = seeded_below(&seed, 8) ? width : seeded_below(&seed, 4);
                arena_push(&arena, &names, arena_printf(&arena, "%s%0*u%s", stem, (int)width, number, tail));
            }
        }
        hostlist_fold(&names, &folded);
        string_vector again = expand(&arena, buffer_text(&folded));
        assert_string_equal(text_join(&arena, &again, " "), text_join(&arena, &names, " "));
    }
}

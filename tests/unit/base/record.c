/* These tests cover the edge cases of records. The tests of wire/ clone and fingerprint every real record. */
#include "base/record.h"

#include "unit.h"

#include <string.h>

struct pair {
    const char *left, *right;
};

struct sample {
    struct maybe number;
    struct pair pair;
};

RECORD_TYPE(pair, FIELD(pair, left), FIELD(pair, right));
RECORD_TYPE(sample, FIELD(sample, number), FIELD_IN_PLACE(sample, pair, pair));

static bool same_fingerprint(struct sample a, struct sample b)
{
    AUTO_BUFFER struct buffer left = { 0 }, right = { 0 };
    record_fingerprint(&sample_type, &a, &left);
    record_fingerprint(&sample_type, &b, &right);
    return left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
}

TEST(a_fingerprint_tells_absent_from_empty_and_one_field_from_the_next)
{
    struct sample empty = { 0 };
    assert_false(same_fingerprint(empty, (struct sample){ .pair.left = "" }));
    assert_false(same_fingerprint(empty, (struct sample){ .number = maybe_of(0) }));
    assert_false(
        same_fingerprint((struct sample){ .pair = { "ab", "c" } }, (struct sample){ .pair = { "a", "bc" } }));
    assert_true(same_fingerprint(empty, (struct sample){ .number = { false, 7 } }));
}

TEST(assigning_by_path_changes_only_that_field)
{
    struct sample to = { .pair = { "a", "b" } }, from = { maybe_of(1), { "c", "d" } };
    assert_true(record_assign(&sample_type, &to, &from, "pair.right"));
    static const char *const unknown[] = { "", "pai", "pair.", "pair.lefty", "number.set" };
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_false(record_assign(&sample_type, &to, &from, unknown[i]));
    assert_true(same_fingerprint(to, (struct sample){ .pair = { "a", "d" } }));
}

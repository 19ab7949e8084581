#include "unit.h"

#include "base/size.h"
#include "node/agent/unreserved.h"

TEST(the_largest_jobs_pay_for_an_excess_and_a_lower_cap_stands)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_claim reserving = { 1, .memory_bytes = 600 * MIB },
                         small = { 2, .used_memory_bytes = 150 * MIB },
                         large = { 3, .used_memory_bytes = 300 * MIB },
                         capped = { 4, .memory_cap = { MEMORY_LIMIT_QUOTA, 50 * MIB } };
    claim_vector claims = { (struct confine_claim *[]){ &reserving, &small, &large, &capped }, 4 };
    unreserved_limit_vector limits = unreserved_divide(&arena, &claims, 1000 * MIB);
    assert_int_equal(limits.count, 3);
    assert_ptr_equal(limits.items[0].claim, &large);
    assert_int_equal(limits.items[0].limit.bytes, 250 * MIB);
    assert_int_equal(limits.items[1].limit.bytes, 400 * MIB);
    assert_int_equal(limits.items[2].limit.kind, MEMORY_LIMIT_QUOTA);

    limits = unreserved_divide(&arena, &claims, 500 * MIB);
    vector_each (each, &limits)
        assert_int_equal(each->limit.bytes, MIN_MEMORY_LIMIT_BYTES);
}

/* Tests of the limit on the controller's memory for each user. */
#include "core/footprint.h"

#include "fixture.h"

/* Submits jobs with distinct comments until the owner reaches the limit on memory, and returns their number.
 */
static uint64_t fill(struct fixture *f, const char *dependency)
{
    for (uint64_t count = 0;; count++) {
        struct submission next = {
            .spec = { .uid = OWNER, .comment = arena_printf(&f->arena, "%10000d", (int)count) }, .hold = true
        };
        if (!core_check_footprint(f->core, &next, &f->err))
            return count;
        assert_true(submit_as_given(f, next, dependency));
    }
}

TEST(a_users_memory_is_bounded_and_all_given_back)
{
    FIXTURE(f, "NodeName=n1\nMaxQueuedBytesPerUser=1M");
    uint64_t anchor = submit(f, .hold = true), count = fill(f, "afterany:1");
    assert_in_range(count, 95, 104);
    assert_mentions(f->err.text, "MaxQueuedBytesPerUser");
    assert_true(core_check_footprint(f->core, &(struct submission){ .spec.uid = OWNER + 1 }, &f->err));
    restart(f);
    assert_int_equal(fill(f, ""), 0);
    for (uint64_t id = anchor + 1; id <= anchor + count; id++)
        command_as_root(f, VERB_CANCEL, short_text_printf("%" PRIu64, id).text);
    assert_int_equal(fill(f, "afterany:1"), count);
}

TEST(jobs_still_wake_after_many_others_have_stopped_waiting_for_their_target)
{
    FIXTURE(f, "NodeName=n1");
    uint64_t target = submit(f, .hold = true), last = 0;
    for (int i = 0; i < 300; i++) {
        last = submit_after(f, "afterany:1", .hold = true);
        if (last % 3)
            command_as_root(f, VERB_CANCEL, short_text_printf("%" PRIu64, last).text);
    }
    command_as_root(f, VERB_CANCEL, "1");
    for (uint64_t id = target + 2; id <= last; id += 3) {
        expect_waiting(f, id, REASON_HELD_USER);
        assert_null(job_of(f, id)->dependency);
    }
}

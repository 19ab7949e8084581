/* These tests read the line that the output of a stopped job gets. */
#include "node/exec/child.h"
#include "os/clock.h"
#include "unit.h"

static const char *line_at_loss(struct arena *arena, struct maybe nodes_end_ms)
{
    struct allocation allocation = { .nodes_end_ms = nodes_end_ms };
    struct launch launch = { .job.allocation = &allocation };
    const struct spool spool = { .node = "n1" };
    const struct job_place place = { .spool = &spool, .launch = &launch };
    return child_stop_line(arena, (struct run_id){ .job = 7 }, &place, STOP_NODE_LOST);
}

TEST(a_node_that_reaches_its_known_end_is_not_said_to_have_failed)
{
    AUTO_ARENA struct arena arena = { 0 };
    int64_t now_ms = clock_wall_ms();
    assert_mentions(line_at_loss(&arena, maybe_of(now_ms)), "DUE TO TIME LIMIT");
    assert_mentions(line_at_loss(&arena, maybe_of(2 * now_ms)), "DUE TO NODE FAILURE");
    assert_mentions(line_at_loss(&arena, (struct maybe){ 0 }), "DUE TO NODE FAILURE");
}

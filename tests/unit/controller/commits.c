/* When replies leave, and what becomes of them and of reads when a commit fails or a peer goes. */
#include "controller/fixture.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"

#include <unistd.h>

/* Does what a handler of submissions would: changes the core, and replies. */
static uint64_t submit_and_reply(struct fixture *f, struct command command)
{
    uint64_t id = fixture_submit(f);
    peer_answer(fixture_peer(f, command), true, NULL);
    return id;
}

static void run_passes(struct fixture *f)
{
    for (int i = 0; i < 10; i++)
        fixture_pass(f);
}

TEST(a_reply_waits_for_its_commit)
{
    struct fixture f;
    fixture_open(&f);
    struct command first = fixture_connect(&f, 1), second = fixture_connect(&f, 2);
    uint64_t first_id = submit_and_reply(&f, first);
    assert_false(command_has_answer(first));
    fixture_hold_commit(&f);
    uint64_t second_id = submit_and_reply(&f, second);
    run_passes(&f);
    assert_false(command_has_answer(first));
    assert_int_equal(f.durable_count, 0);

    /* The second reply is in the next commit, so the end of the first commit does not release it. */
    fixture_release_commit(&f);
    pass_until(&f, command_has_answer(first));
    assert_int_equal(command_take_answer(first), ERR_NONE);
    assert_true(fixture_store_has_job(&f, first_id));
    assert_false(fixture_store_has_job(&f, second_id));
    assert_false(command_has_answer(second));

    pass_until(&f, command_has_answer(second));
    assert_int_equal(command_take_answer(second), ERR_NONE);
    assert_true(fixture_store_has_job(&f, second_id));
    assert_int_equal(f.durable_count, 2);
    fixture_close(&f);
}

TEST(a_reply_that_changes_nothing_still_waits_for_the_commit_before_it)
{
    struct fixture f;
    fixture_open(&f);
    struct command reader = fixture_connect(&f, 1);
    fixture_submit(&f);
    fixture_hold_commit(&f);
    peer_answer(fixture_peer(&f, reader), true, NULL);
    run_passes(&f);
    assert_false(command_has_answer(reader));
    fixture_release_commit(&f);
    pass_until(&f, command_has_answer(reader));
    assert_int_equal(command_take_answer(reader), ERR_NONE);
    fixture_close(&f);
}

TEST(a_failed_commit_refuses_the_open_one_too)
{
    struct fixture f;
    fixture_open(&f);
    struct command first = fixture_connect(&f, 1), second = fixture_connect(&f, 2);
    uint64_t kept_id = submit_and_reply(&f, first);
    pass_until(&f, command_has_answer(first));
    assert_int_equal(command_take_answer(first), ERR_NONE);

    uint64_t first_id = submit_and_reply(&f, first);
    fixture_spoil_commit(&f);
    fixture_hold_commit(&f);
    uint64_t second_id = submit_and_reply(&f, second);
    fixture_release_commit(&f);
    pass_until(&f, f.lost_count);
    assert_int_equal(command_take_answer(first), ERR_STORE);
    assert_int_equal(command_take_answer(second), ERR_STORE);
    assert_non_null(store_health_error(&f.controller));
    assert_true(core_is_live(f.controller.core, kept_id));
    assert_false(core_is_live(f.controller.core, first_id) || core_is_live(f.controller.core, second_id));

    /* A probe finds that the store can be written again. Neither refused job comes back. */
    pass_until(&f, f.recovered_count && commits_idle(&f.controller));
    assert_null(store_health_error(&f.controller));
    assert_false(fixture_store_has_job(&f, first_id) || fixture_store_has_job(&f, second_id));
    assert_false(command_has_answer(first) || command_has_answer(second));
    assert_int_equal(f.lost_count, 1);
    fixture_close(&f);
}

struct read_counts {
    int reads, uses;
};

struct counted_read {
    struct store_read store_read;
    struct read_counts *counts;
};

static bool count_read(struct store_read *store_read, struct store *store, struct error *err)
{
    (void)store, (void)err;
    ((struct counted_read *)store_read)->counts->reads++;
    return true;
}

static bool count_use(struct store_read *store_read, struct peer *peer)
{
    ((struct counted_read *)store_read)->counts->uses++;
    peer_answer(peer, true, NULL);
    return false;
}

static void begin_read(struct peer *peer, struct read_counts *counts)
{
    struct counted_read *read = store_read_new(struct counted_read, peer);
    read->store_read.read = count_read;
    read->store_read.use = count_use;
    read->counts = counts;
}

TEST(a_peer_may_leave_while_its_read_is_under_way)
{
    struct fixture f;
    fixture_open(&f);
    struct command leaving = fixture_connect(&f, 1), staying = fixture_connect(&f, 2);
    struct read_counts leavings = { 0 }, stayings = { 0 };
    begin_read(fixture_peer(&f, leaving), &leavings);
    begin_read(fixture_peer(&f, staying), &stayings);
    fixture_hold_commit(&f);
    close(leaving.fd);
    pass_until(&f, !fixture_peer(&f, leaving));

    /* A newcomer may get the same descriptor and the same memory, but must not get the answer. */
    struct command newcomer = fixture_connect(&f, 3);
    fixture_release_commit(&f);
    pass_until(&f, command_has_answer(staying));
    assert_int_equal(command_take_answer(staying), ERR_NONE);
    assert_true(stayings.reads == 1 && stayings.uses == 1);
    assert_true(leavings.reads == 1 && leavings.uses == 0);
    assert_false(command_has_answer(newcomer));
    fixture_close(&f);
}

TEST(a_read_in_the_open_commit_outlasts_the_failure_of_the_commit_before_it)
{
    struct fixture f;
    fixture_open(&f);
    struct command reader = fixture_connect(&f, 1);
    struct read_counts counts = { 0 };
    fixture_spoil_commit(&f);
    fixture_hold_commit(&f);
    begin_read(fixture_peer(&f, reader), &counts);
    fixture_release_commit(&f);
    pass_until(&f, command_has_answer(reader));
    assert_int_equal(f.lost_count, 1);
    assert_int_equal(command_take_answer(reader), ERR_NONE);
    assert_true(counts.reads == 1 && counts.uses == 1);
    fixture_close(&f);
}

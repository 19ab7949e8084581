/* The order in which requests are handled, and which of them a failing store refuses. */
#include "controller/fixture.h"

#include "controller/loop/reply.h"
#include "controller/loop/request_queue.h"
#include "controller/loop/store_health.h"

enum {
    FLOODER = 1,
    OTHER = 2,
    FLOOD_SIZE = 40,
};

static uint32_t
    served[FLOOD_SIZE + 2]; /* The user of each request, in the order in which they were handled. */
static size_t served_count;

/* Each request uses up a whole slice. So the order is the same however slow the machine is. */
static void handle_slowly(struct peer *peer, const struct message *message)
{
    (void)message;
    served[served_count++] = peer->caller.uid;
    clock_pause_ms(2);
    peer_answer(peer, true, NULL);
}

static struct command ask(struct fixture *f, uint32_t uid, enum message_kind kind, void *body)
{
    struct command command = fixture_connect(f, uid);
    request_queue_take(fixture_peer(f, command), &(struct message){ kind, body }, handle_slowly);
    return command;
}

static struct command ask_quick(struct fixture *f, uint32_t uid)
{
    return ask(f, uid, MSG_GET_PAYLOAD, &(struct payload_request){ 0 });
}

static void open_fixture(struct fixture *f)
{
    served_count = 0;
    fixture_open(f);
}

TEST(one_users_flood_delays_no_other)
{
    struct fixture f;
    open_fixture(&f);
    for (int i = 0; i < FLOOD_SIZE; i++)
        ask_quick(&f, FLOODER);
    assert_int_equal(served_count, 1);

    /* The other user's first request is handled at once, and the second waits for one request of the flood.
     */
    ask_quick(&f, OTHER);
    assert_int_equal(served_count, 2);
    assert_int_equal(served[1], OTHER);
    struct command second = ask_quick(&f, OTHER);
    pass_until(&f, served_count == 4);
    assert_true(served[2] == FLOODER && served[3] == OTHER);

    pass_until(&f, served_count == FLOOD_SIZE + 2 && command_has_answer(second));
    assert_int_equal(command_take_answer(second), ERR_NONE);
    assert_int_equal(request_queue_length(&f.controller), 0);
    fixture_close(&f);
}

TEST(a_long_listing_gives_way_to_a_quick_request)
{
    struct fixture f;
    open_fixture(&f);
    ask(&f, FLOODER, MSG_LIST_JOBS, &(struct job_query){ 0 });
    ask_quick(&f, OTHER);
    pass_until(&f, served_count == 2);
    assert_true(served[0] == OTHER && served[1] == FLOODER);
    fixture_close(&f);
}

TEST(a_queued_request_is_dropped_if_its_peer_has_gone)
{
    struct fixture f;
    open_fixture(&f);
    ask_quick(&f, FLOODER);
    peer_close(fixture_peer(&f, ask_quick(&f, FLOODER)));
    assert_int_equal(request_queue_length(&f.controller), 1);
    pass_until(&f, !request_queue_length(&f.controller));
    assert_int_equal(served_count, 1);
    fixture_close(&f);
}

TEST(a_request_that_needs_the_store_is_refused_if_the_store_fails_before_its_turn)
{
    struct fixture f;
    open_fixture(&f);
    ask_quick(&f, FLOODER);
    struct command writer = ask(&f, FLOODER, MSG_NODE_COMMAND, &(struct node_command){ 0 }),
                   reader = ask_quick(&f, FLOODER);
    store_health_set_error(&f.controller, &(struct error){ ERR_STORE, "the disk is full" });
    pass_until(&f, command_has_answer(writer) && command_has_answer(reader));
    assert_int_equal(command_take_answer(writer), ERR_STORE);
    assert_int_equal(command_take_answer(reader), ERR_NONE);
    assert_int_equal(served_count, 2);
    fixture_close(&f);
}

/* These tests check that a link under a step's key admits only a peer that has the same key. */
#include "unit.h"

#include "node/common/step_keys.h"
#include "tls/tls_link.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/socket.h>

struct end {
    bool has_heard, is_closed;
};

static void on_message(void *context, const struct message *message)
{
    (void)message;
    ((struct end *)context)->has_heard = true;
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    ((struct end *)context)->is_closed = true;
}

/* Returns whether either end hears the other. Frees both TLS contexts. */
static bool can_talk(struct tls *accepting, struct tls *dialling)
{
    static const struct link_handlers handlers = { on_message, on_close };
    struct event_base *base = event_base_new();
    struct tls *sides[] = { accepting, dialling };
    struct link *links[2];
    struct end ends[2] = { 0 };
    int fds[2];
    signal(SIGPIPE, SIG_IGN);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    for (int i = 0; i < 2; i++) {
        links[i] = tls_link_new(base, sides[i], fds[i], &handlers, &ends[i]);
        link_send(links[i], MSG_BRANCH_END, NULL);
    }
    while (!ends[0].has_heard && !ends[1].has_heard && !(ends[0].is_closed && ends[1].is_closed))
        event_base_loop(base, EVLOOP_ONCE);
    for (int i = 0; i < 2; i++)
        link_free(links[i]);
    event_base_loop(base, EVLOOP_NONBLOCK); /* libevent frees streams from the loop. */
    event_base_free(base);
    tls_free(accepting);
    tls_free(dialling);
    return ends[0].has_heard || ends[1].has_heard;
}

TEST(only_the_tls_key_of_the_same_ticket_opens_a_link)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes run_key = tls_random(&arena, TLS_DIGEST_BYTES);
    struct bytes ticket_key = step_key_of_ticket(&arena, run_key, (struct bytes){ "one", 3 });
    struct bytes other_key = step_key_of_ticket(&arena, run_key, (struct bytes){ "two", 3 });
    struct bytes key = step_key_for(&arena, ticket_key, STEP_KEY_TLS);
    struct bytes overheard = step_key_for(&arena, ticket_key, STEP_KEY_HELLO);

    assert_true(can_talk(tls_for_step(true, key), tls_for_step(false, key)));
    assert_false(can_talk(tls_for_step(true, key), tls_for_step(false, overheard)));
    assert_false(can_talk(tls_for_step(true, key),
                          tls_for_step(false, step_key_for(&arena, other_key, STEP_KEY_TLS))));
    /* A joining client offers no key at all. */
    assert_false(can_talk(tls_for_step(true, key), tls_for_joining(key)));
}

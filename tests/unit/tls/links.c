/* These tests cover certificates and join tokens, with real TLS handshakes. */
#include "base/text.h"
#include "tls/tls_link.h"
#include "tls/token.h"
#include "unit.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/socket.h>

#define CENTURY_MS (INT64_C(100) * 365 * 24 * 3600 * 1000)

static struct tls_credentials issue(struct arena *arena, const struct authority *authority, enum role role,
                                    int64_t now_ms)
{
    struct bytes key = key_new_private(arena, key_type_of(authority->private_key));
    struct subject subject = { "n1", role, key_public_half(arena, key), now_ms + 1000 };
    return (struct tls_credentials){ key, authority_certify(arena, authority, &subject, now_ms),
                                     authority->certificate };
}

struct end {
    struct link *link;
    bool heard;
    enum error_code failure;
};

static void on_message(void *context, const struct message *message)
{
    (void)message;
    ((struct end *)context)->heard = true;
}

static void on_close(void *context, const struct error *cause)
{
    ((struct end *)context)->failure = cause ? cause->code : ERR_DISCONNECTED;
}

/* Connects the two ends, and frees both. Returns what became of the dialler's first message: "n1 compute",
 * "unauthenticated" or "refused". */
static const char *meet(struct arena *arena, struct tls *accepter, struct tls *dialler)
{
    static const struct link_handlers handlers = { on_message, on_close };
    signal(SIGPIPE, SIG_IGN);
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    struct event_base *base = event_base_new();
    struct end server = { 0 }, client = { 0 };
    server.link = tls_link_new(base, accepter, fds[0], &handlers, &server);
    client.link = tls_link_new(base, dialler, fds[1], &handlers, &client);
    link_send(client.link, MSG_GET_STATUS, NULL);
    while (!server.heard && !server.failure)
        event_base_loop(base, EVLOOP_ONCE);
    struct subject peer;
    const char *result = !server.heard ? "refused"
                         : tls_link_peer(server.link, arena, &peer)
                             ? arena_printf(arena, "%s %s", peer.name, role_name(peer.role))
                             : "unauthenticated";
    link_free(server.link);
    link_free(client.link);
    event_base_loop(base, EVLOOP_NONBLOCK);
    event_base_free(base);
    tls_free(accepter);
    tls_free(dialler);
    return result;
}

TEST(a_link_needs_no_common_clock)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (int64_t now_ms = 0; now_ms <= 2 * CENTURY_MS; now_ms += 2 * CENTURY_MS) {
        struct authority authority = authority_new(&arena, KEY_ED25519, now_ms);
        struct tls_credentials controller = issue(&arena, &authority, ROLE_CONTROLLER, now_ms),
                               node = issue(&arena, &authority, ROLE_LOGIN, now_ms);
        assert_string_equal(meet(&arena, tls_for_controller(&controller), tls_for_node(&node)), "n1 login");
    }
}

TEST(a_node_cannot_pose_as_the_controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct authority authority = authority_new(&arena, KEY_ED25519, 0);
    struct tls_credentials impostor = issue(&arena, &authority, ROLE_COMPUTE, 0),
                           node = issue(&arena, &authority, ROLE_COMPUTE, 0);
    assert_string_equal(meet(&arena, tls_for_controller(&impostor), tls_for_node(&node)), "refused");
    assert_string_equal(meet(&arena, tls_for_controller(&impostor),
                             tls_for_joining(tls_digest(&arena, authority.certificate))),
                        "refused");
}

TEST(showing_the_right_authority_is_not_enough_to_be_told_a_token)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct authority ours = authority_new(&arena, KEY_ED25519, 0),
                     theirs = authority_new(&arena, KEY_ED25519, 0);
    struct bytes digest = tls_digest(&arena, ours.certificate);
    struct tls_credentials real = issue(&arena, &ours, ROLE_CONTROLLER, 0),
                           impostor = issue(&arena, &theirs, ROLE_CONTROLLER, 0);
    impostor.authority = ours.certificate;
    assert_string_equal(meet(&arena, tls_for_controller(&real), tls_for_joining(digest)), "unauthenticated");
    assert_string_equal(meet(&arena, tls_for_controller(&impostor), tls_for_joining(digest)), "refused");
}

TEST(a_token_is_read_back_whole_or_not_at_all)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct token made = { tls_random(&arena, TOKEN_SECRET_BYTES), tls_random(&arena, TLS_DIGEST_BYTES),
                          text_split(&arena, "a:1,[::1]:2", ",") },
                 found;
    const char *text = token_format(&arena, &made);
    struct error err;
    assert_true(token_parse(&arena, text, &found, &err));
    assert_string_equal(token_format(&arena, &found), text);
    for (size_t length = 0; text[length] != 'a' || text[length - 1] != '@'; length++)
        assert_false(token_parse(&arena, arena_copy(&arena, text, length), &found, &err));
}

TEST(only_a_whole_key_of_the_clusters_type_is_accepted)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes p256 = key_public_half(&arena, key_new_private(&arena, KEY_P256)),
                 ed25519 = key_public_half(&arena, key_new_private(&arena, KEY_ED25519));
    assert_true(key_is_public(p256, KEY_P256) && key_is_public(ed25519, KEY_ED25519));
    assert_false(key_is_public(p256, KEY_ED25519) || key_is_public(ed25519, KEY_P256));
    for (size_t size = 0; size < p256.size; size++)
        assert_false(key_is_public((struct bytes){ p256.data, size }, KEY_P256));
    char *off_the_curve = arena_copy(&arena, p256.data, p256.size);
    off_the_curve[p256.size - 1] ^= 1;
    assert_false(key_is_public((struct bytes){ off_the_curve, p256.size }, KEY_P256));
}

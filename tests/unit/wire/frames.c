/* These tests send frames over real sockets, through a blocking link and through a link in an event loop. */
#include "model/limits.h"
#include "os/files.h"
#include "wire/blocking_link.h"
#include "wire/link.h"
#include "wire/requests.h"
#include "wire/unix_socket.h"

#include "unit.h"

#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

#define AUTO_BLOCKING_LINK CLEANUP(blocking_link_close)

static const char oversized_frame[] = "\x02\0\0\x01\0\0\0\x0b";
static const char malformed_frame[] = "\0\0\0\x01\0\0\0\x0b\x08";

/* Returns one end of a new connection, and puts the other in *peer. */
static int connect_pair(int *peer)
{
    int ends[2] = { -1, -1 };
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    *peer = ends[1];
    return ends[0];
}

static void add_frame(struct buffer *frames, uint64_t id)
{
    message_encode(MSG_WAIT, &(struct wait_request){ id }, frames);
}

static uint64_t id_in(const struct message *message)
{
    assert_int_equal(message->kind, MSG_WAIT);
    return ((const struct wait_request *)message->body)->id;
}

TEST(a_blocking_link_loses_nothing_when_a_frame_comes_byte_by_byte)
{
    AUTO_CLOSE int peer = -1;
    AUTO_BLOCKING_LINK struct blocking_link link = { .fd = connect_pair(&peer) };
    AUTO_BUFFER struct buffer frame = { 0 };
    AUTO_ARENA struct arena arena = { 0 };
    struct message message;
    struct error err;
    add_frame(&frame, 300);
    for (size_t i = 0; i < frame.size; i++) {
        assert_false(blocking_link_receive(&link, 0, &arena, &message, &err));
        assert_int_equal(err.code, ERR_TIMEOUT);
        assert_true(fd_write_all(peer, frame.data + i, 1));
    }
    assert_true(blocking_link_receive(&link, 0, &arena, &message, &err));
    assert_int_equal(id_in(&message), 300);
}

static enum error_code blocking_link_verdict(const char *bytes, size_t size)
{
    int peer;
    AUTO_BLOCKING_LINK struct blocking_link link = { .fd = connect_pair(&peer) };
    AUTO_ARENA struct arena arena = { 0 };
    struct error err = { 0 };
    assert_true(fd_write_all(peer, bytes, size));
    close(peer);
    assert_false(
        blocking_link_receive(&link, BLOCKING_LINK_NO_TIMEOUT, &arena, &(struct message){ 0 }, &err));
    return err.code;
}

TEST(a_blocking_link_refuses_truncated_oversized_and_malformed_frames)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    add_frame(&frame, 300);
    for (size_t size = 0; size < frame.size; size++)
        assert_int_equal(blocking_link_verdict(frame.data, size), ERR_DISCONNECTED);
    assert_int_equal(blocking_link_verdict(oversized_frame, sizeof oversized_frame - 1), ERR_TOO_LARGE);
    assert_int_equal(blocking_link_verdict(malformed_frame, sizeof malformed_frame - 1), ERR_PROTOCOL);
}

TEST(an_oversized_message_is_not_sent)
{
    AUTO_FREE char *script = xcalloc(LIMIT_MESSAGE_BYTES, 1);
    struct submit_request request = { .script = { script, LIMIT_MESSAGE_BYTES } };
    struct error err;
    assert_false(blocking_link_send(&(struct blocking_link){ .fd = -1 }, MSG_SUBMIT, &request, &err));
    assert_int_equal(err.code, ERR_TOO_LARGE);
}

TEST(kinds_and_fields_from_a_newer_release_are_skipped)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes with_field_100 = { "\x08\x07\xa0\x06\x01", 5 };
    struct message message;
    struct error err;
    assert_true(message_decode(MSG_WAIT, with_field_100, &arena, &message, &err));
    assert_true(message.has_unknown && id_in(&message) == 7);
    assert_true(message_decode(MSG_KIND_LIMIT, with_field_100, &arena, &message, &err));
    assert_null(message.body);
    assert_false(message_expect(&message, MSG_DONE, &err));
    assert_mentions(err.text, "same release");
}

TEST(a_refusal_becomes_the_receivers_error)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer frame = { 0 };
    struct message message;
    struct error err;
    message_encode_refusal(&(struct error){ ERR_NO_JOB, "100%s gone" }, &frame);
    buffer_drop_front(&frame, FRAME_HEADER_BYTES);
    assert_true(message_decode(MSG_REFUSAL, buffer_bytes(&frame), &arena, &message, &err));
    assert_false(message_expect(&message, MSG_DONE, &err));
    assert_int_equal(err.code, ERR_NO_JOB);
    assert_string_equal(err.text, "100%s gone");
}

/* This is a link whose handlers record the calls that they get. */
struct listener {
    struct event_base *base;
    struct link *link;
    int peer;
    uint64_t pause_at, free_at; /* The handler pauses or frees the link at these ids. */
    struct buffer heard;
};

static void on_message(void *context, const struct message *message)
{
    struct listener *listener = context;
    buffer_printf(&listener->heard, "%" PRIu64 " ", id_in(message));
    if (id_in(message) == listener->pause_at)
        link_pause(listener->link, true);
    if (id_in(message) == listener->free_at) {
        link_free(listener->link);
        listener->link = NULL;
    }
}

static void on_close(void *context, const struct error *cause)
{
    struct listener *listener = context;
    buffer_printf(&listener->heard, "closed: %s", cause ? cause->text : "cleanly");
    link_free(listener->link);
    listener->link = NULL;
}

/* The peer sends the ids 1 to 3, and then `tail`. */
static void listener_start(struct listener *listener, struct bytes tail)
{
    static const struct link_handlers handlers = { .on_message = on_message, .on_close = on_close };
    AUTO_BUFFER struct buffer frames = { 0 };
    listener->base = event_base_new();
    listener->link = link_new(listener->base, connect_pair(&listener->peer), &handlers, listener);
    for (uint64_t id = 1; id <= 3; id++)
        add_frame(&frames, id);
    buffer_append(&frames, tail.data, tail.size);
    assert_true(fd_write_all(listener->peer, frames.data, frames.size));
}

static const char *listener_hear(struct listener *listener)
{
    event_base_loop(listener->base, EVLOOP_NONBLOCK);
    return buffer_text(&listener->heard);
}

static void listener_end(struct listener *listener)
{
    link_free(listener->link);
    event_base_free(listener->base);
    fd_close(&listener->peer);
    buffer_free(&listener->heard);
}

static void expect_heard(struct bytes tail, const char *heard)
{
    CLEANUP(listener_end) struct listener listener = { 0 };
    listener_start(&listener, tail);
    fd_close(&listener.peer);
    assert_mentions(listener_hear(&listener), heard);
}

TEST(a_link_delivers_whole_frames_and_then_says_how_it_ended)
{
    expect_heard((struct bytes){ 0 }, "1 2 3 closed: cleanly");
    expect_heard((struct bytes){ malformed_frame, 3 }, "1 2 3 closed: it closed in the middle");
    expect_heard((struct bytes){ malformed_frame, 8 }, "1 2 3 closed: it closed in the middle");
    expect_heard((struct bytes){ malformed_frame, 9 }, "1 2 3 closed: a malformed wait_request");
    expect_heard((struct bytes){ oversized_frame, 8 }, "1 2 3 closed: a message of 33554433 bytes is over");
}

TEST(a_paused_link_holds_messages_until_it_is_resumed)
{
    CLEANUP(listener_end) struct listener listener = { .pause_at = 1 };
    listener_start(&listener, (struct bytes){ 0 });
    assert_string_equal(listener_hear(&listener), "1 ");
    link_pause(listener.link, false);
    assert_string_equal(listener_hear(&listener), "1 2 3 ");
}

TEST(a_handler_may_free_its_link)
{
    CLEANUP(listener_end) struct listener listener = { .free_at = 2 };
    listener_start(&listener, (struct bytes){ 0 });
    assert_string_equal(listener_hear(&listener), "1 2 ");
}

TEST(a_link_keeps_its_order_when_the_reader_is_slow)
{
    CLEANUP(listener_end) struct listener listener = { 0 };
    listener_start(&listener, (struct bytes){ 0 });
    AUTO_BLOCKING_LINK struct blocking_link reader = { .fd = dup(listener.peer) };
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t sent = 0;
    while (link_unsent_bytes(listener.link) < 1000)
        link_send(listener.link, MSG_WAIT, &(struct wait_request){ ++sent });
    for (uint64_t expected = 1; expected <= sent; expected++) {
        struct message message;
        listener_hear(&listener);
        assert_true(blocking_link_receive(&reader, 0, &arena, &message, &(struct error){ 0 }));
        assert_int_equal(id_in(&message), expected);
    }
}

TEST(a_socket_works_at_a_path_too_long_for_an_address_and_knows_its_peer)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct credentials peer = { 0 };
    char *folder = arena_printf(&arena, "/tmp/rota-unit-%0150d-XXXXXX", 0);
    assert_non_null(mkdtemp(folder));
    const char *path = arena_printf(&arena, "%s/socket", folder);
    AUTO_CLOSE int server = unix_socket_listen(path, 0600, &err);
    AUTO_CLOSE int client = unix_socket_connect(path, &err);
    assert_true(server >= 0 && client >= 0 && unlink(path) == 0 && rmdir(folder) == 0);
    AUTO_CLOSE int accepted = accept(server, NULL, NULL);
    assert_true(unix_socket_peer(accepted, &arena, &peer, &err));
    assert_true(peer.uid == geteuid() && peer.gid == getegid() && peer.pid == getpid());
    assert_int_equal(peer.groups.count, getgroups(0, NULL));
}

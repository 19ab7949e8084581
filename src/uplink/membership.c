#include "uplink/membership.h"

#include "base/size.h"
#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "wire/agent_messages.h"

#include <event2/event.h>
#include <unistd.h>

static bool save_controllers(const char *dir, const string_vector *addresses, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer lines = { 0 };
    vector_each (address, addresses)
        buffer_printf(&lines, "%s\n", *address);
    return file_replace(cluster_controllers_path(&arena, dir), buffer_bytes(&lines), 0600, err);
}

static bool save_certificate(const char *dir, struct bytes private_key, const struct certificate_reply *reply,
                             struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    return credentials_save(cluster_credentials_path(&arena, dir),
                            &(struct tls_credentials){ private_key, reply->certificate, reply->authority },
                            err);
}

struct join_attempt {
    struct event_base *base;
    struct uplink *uplink;
    const char *dir;
    struct bytes private_key;
    struct enrolment enrolment;
    bool joined;
    struct error *err;
};

static void on_dialled(void *context, const char *own_host)
{
    (void)own_host;
    const struct join_attempt *attempt = context;
    uplink_send(attempt->uplink, MSG_ENROL, &attempt->enrolment);
}

/* Only the address that worked is saved. From this host, the token's other addresses may lead to other
 * machines. */
static void on_answer(void *context, const struct message *message)
{
    struct join_attempt *attempt = context;
    const char *address = uplink_address(attempt->uplink);
    attempt->joined =
        message_expect(message, MSG_CERTIFICATE, attempt->err) &&
        save_controllers(attempt->dir, &(string_vector){ .items = &address, .count = 1 }, attempt->err) &&
        save_certificate(attempt->dir, attempt->private_key, message->body, attempt->err);
    event_base_loopbreak(attempt->base);
}

static void on_failure(void *context, const struct error *why)
{
    struct join_attempt *attempt = context;
    error_fill(attempt->err, why->code, "cannot join by way of %s; %s", why->text,
               why->code == ERR_PERMISSION
                   ? "get a new token from the cluster that runs there"
                   : "check that the controller is up, and that this host can reach its port");
    event_base_loopbreak(attempt->base);
}

static struct user_ids own_ids(struct arena *arena)
{
    int count = getgroups(0, NULL);
    gid_t *groups = arena_alloc(arena, (size_t)MAX(count, 1) * sizeof *groups);
    count = getgroups(count, groups);
    return (struct user_ids){ geteuid(), getegid(), { .items = groups, .count = (size_t)MAX(count, 0) } };
}

bool membership_enrol(const char *dir, const struct token *token, const char *node, enum role role,
                      struct error *err)
{
    static const struct uplink_handlers handlers = { on_dialled, on_answer, on_failure, NULL };
    AUTO_ARENA struct arena arena = { 0 };
    if (!key_type_check(token->key_type, err))
        return false;
    struct join_attempt attempt = { .base = event_base_new(),
                                    .dir = dir,
                                    .private_key = key_new_private(&arena, token->key_type),
                                    .err = err };
    if (!attempt.base)
        return error_errno(err, "cannot make an event loop");
    attempt.enrolment = (struct enrolment){ token->secret, key_public_half(&arena, attempt.private_key), node,
                                            role, own_ids(&arena) };
    struct tls *tls = tls_for_joining(token->authority_digest);
    attempt.uplink = uplink_new(attempt.base, &handlers, &attempt);
    uplink_use_network(attempt.uplink, tls, &token->addresses);
    event_base_dispatch(attempt.base);
    uplink_free(attempt.uplink);
    link_free_loop(attempt.base);
    tls_free(tls);
    return attempt.joined;
}

bool membership_matches(const char *dir, const struct token *token, const char *node, enum role role)
{
    struct membership held;
    bool matches =
        membership_open(&held, dir, &(struct error){ 0 }) && text_equal(held.subject.name, node) &&
        held.subject.role == role &&
        tls_bytes_equal(tls_digest(&held.arena, held.credentials.authority), token->authority_digest);
    membership_close(&held);
    return matches;
}

bool membership_make_controller_host(const char *dir, const struct authority *authority,
                                     const string_vector *controllers, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes key = key_new_private(&arena, key_type_of(authority->private_key));
    struct subject subject = { "controller", ROLE_CONTROLLER_HOST, key_public_half(&arena, key), INT64_MAX };
    struct certificate_reply issued = { authority_certify(&arena, authority, &subject, clock_wall_ms()),
                                        authority->certificate };
    return folder_make(dir, 0700, err) && save_controllers(dir, controllers, err) &&
           save_certificate(dir, key, &issued, err);
}

void membership_forget(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    unlink(cluster_credentials_path(&arena, dir));
}

bool membership_open(struct membership *membership, const char *dir, struct error *err)
{
    *membership = (struct membership){ 0 };
    struct arena *arena = &membership->arena;
    membership->dir = arena_strdup(arena, dir);
    const char *path = cluster_controllers_path(arena, dir);
    AUTO_BUFFER struct buffer lines = { 0 };
    if (!credentials_load(cluster_credentials_path(arena, dir), arena, &membership->credentials,
                          &membership->subject, err) ||
        !file_read(path, MIB, &lines, err))
        return false;
    membership->controllers = text_split(arena, lines.data, " \r\n");
    membership->tls = tls_for_node(&membership->credentials);
    return membership->controllers.count ||
           error_set(err, ERR_CONFIG, "%s is empty; write the controller's HOST:PORT there", path);
}

static bool reopen(struct membership *membership, struct uplink *uplink, struct error *err)
{
    struct membership next;
    if (!membership_open(&next, membership->dir, err)) {
        membership_close(&next);
        return false;
    }
    uplink_use_network(uplink, next.tls, &next.controllers);
    membership_close(membership);
    *membership = next;
    return true;
}

static void ask_to_renew(struct membership *membership, struct uplink *uplink)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (!membership->next_key.size)
        membership->next_key = key_new_private(&membership->arena, key_type_of(membership->subject.key));
    uplink_send(uplink, MSG_RENEW,
                &(struct renewal){ membership->subject.key, key_public_half(&arena, membership->next_key) });
}

static void follow_controllers(struct membership *membership, struct uplink *uplink,
                               const string_vector *addresses)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    if (!addresses->count ||
        text_equal(text_join(&arena, addresses, ","), text_join(&arena, &membership->controllers, ",")))
        return;
    if (save_controllers(membership->dir, addresses, &err) && reopen(membership, uplink, &err))
        uplink_list_again(uplink);
    else
        log_warning("cannot keep the controllers' new addresses: %s", err.text);
}

void membership_handle(struct membership *membership, struct uplink *uplink, const struct message *message)
{
    struct error err;
    if (message->kind == MSG_WELCOME)
        follow_controllers(membership, uplink, &((const struct agent_welcome *)message->body)->controllers);
    else if (message->kind == MSG_RENEWAL_DUE)
        ask_to_renew(membership, uplink);
    else if (message->kind == MSG_CERTIFICATE &&
             !(save_certificate(membership->dir, membership->next_key, message->body, &err) &&
               reopen(membership, uplink, &err)))
        log_warning("cannot keep the renewed certificate: %s", err.text);
}

void membership_close(struct membership *membership)
{
    tls_free(membership->tls);
    arena_free(&membership->arena);
}

#include "controller/requests/api_tokens.h"

#include "controller/loop/entry_map.h"
#include "controller/loop/reply.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "os/clock.h"
#include "os/log.h"
#include "tls/certificate.h"
#include "tls/token.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_LIFE_S = 366 * 24 * 3600,
    MAX_PER_USER = 100,
    MAX_LABEL_BYTES = 200,
    RANDOM_BYTES = 32,
    ID_LENGTH = 12,
};

struct api_tokens {
    struct map by_key;
};

void api_tokens_open(struct controller *controller)
{
    controller->api_tokens = xcalloc(1, sizeof *controller->api_tokens);
}

void api_tokens_close(struct controller *controller)
{
    map_free(&controller->api_tokens->by_key, free);
    free(controller->api_tokens);
}

const struct map *api_tokens_all(const struct controller *controller)
{
    return &controller->api_tokens->by_key;
}

bool api_tokens_load(struct controller *controller, struct error *err)
{
    map_free(&controller->api_tokens->by_key, free);
    return entry_map_load(&controller->api_tokens->by_key, controller->store, &api_token_type, err);
}

void api_tokens_put(struct controller *controller, const char *key, const struct api_token *token)
{
    entry_map_put(&controller->api_tokens->by_key, controller,
                  &(struct entry){ &api_token_type, key, token });
}

static const char *key_of(struct arena *arena, const char *secret)
{
    return token_key(arena, (struct bytes){ secret, strlen(secret) });
}

/* Drops the tokens that have expired, and returns how many tokens the user has left. */
static size_t sweep(struct controller *controller, uint32_t uid, struct arena *arena)
{
    string_vector expired = { 0 };
    size_t count = 0;
    map_each (entry, &controller->api_tokens->by_key) {
        const struct api_token *token = entry->value;
        if (token->expires_ms <= clock_wall_ms())
            arena_push(arena, &expired, arena_copy(arena, entry->key, entry->key_size));
        else
            count += token->uid == uid;
    }
    vector_each (key, &expired)
        api_tokens_put(controller, *key, NULL);
    return count;
}

static bool check_request(struct peer *peer, const struct api_token_request *request, uint32_t uid,
                          struct arena *arena, struct error *err)
{
    /* Without this check, an intruder on a node could get a token with which to come back. */
    if (peer->remote && members_find(peer->controller, peer->remote->member)->trust < TRUST_ADMINS)
        return error_set(err, ERR_PERMISSION,
                         "this node may not ask for tokens; use a login node or the controller's host");
    if (uid != peer->caller.uid && peer->caller.uid != 0)
        return error_set(err, ERR_PERMISSION, "only root may make a token for another user");
    if (uid == UINT32_MAX || (geteuid() != 0 && uid != geteuid()))
        return error_set(err, ERR_PERMISSION, "this cluster does not serve user %u", uid);
    if (request->life_s <= 0 || request->life_s > MAX_LIFE_S)
        return error_set(err, ERR_INVALID,
                         "a token lasts from a second to a year; give --lifetime in that range");
    if (strlen(text_or(request->label, "")) > MAX_LABEL_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a label has at most %d bytes; shorten it", MAX_LABEL_BYTES);
    return sweep(peer->controller, uid, arena) < MAX_PER_USER ||
           error_set(err, ERR_TOO_LARGE,
                     "there are %d tokens already; see `rota api-token --list`, and revoke some",
                     MAX_PER_USER);
}

void api_tokens_handle_make(struct peer *peer, const struct message *message)
{
    const struct api_token_request *request = message->body;
    uint32_t uid = (uint32_t)maybe_or(request->uid, peer->caller.uid);
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    if (!check_request(peer, request, uid, &arena, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    const char *secret =
        arena_printf(&arena, API_TOKEN_PREFIX "%s", token_key(&arena, tls_random(&arena, RANDOM_BYTES)));
    const char *key = key_of(&arena, secret);
    int64_t now_ms = clock_wall_ms();
    struct api_token token = { arena_copy(&arena, key, ID_LENGTH), request->label, uid, now_ms,
                               now_ms + 1000 * request->life_s };
    api_tokens_put(peer->controller, key, &token);
    log_info("user %u made API token %s for user %u", peer->caller.uid, token.id, uid);
    token.secret = secret;
    peer_reply(peer, MSG_API_TOKEN, &token);
}

void api_tokens_handle_check(struct peer *peer, const struct message *message)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *secret = text_or(((const struct api_token_name *)message->body)->text, "");
    const struct api_token *token =
        map_get_text(&peer->controller->api_tokens->by_key, key_of(&arena, secret));
    if (token && token->awaits_confirmation) {
        peer_refuse(peer,
                    &(struct error){
                        ERR_ACCESS,
                        "the cluster was restored from a backup, and the token may have been revoked since; "
                        "get a new one from `rota api-token`, or have it confirmed with `rota confirm`" });
        return;
    }
    if (token && token->expires_ms > clock_wall_ms()) {
        peer_reply(peer, MSG_API_TOKEN, token);
        return;
    }
    peer_refuse(peer,
                &(struct error){ ERR_ACCESS,
                                 "the token is wrong, expired or revoked; get one from `rota api-token`" });
}

static int compare_ages(const void *left, const void *right)
{
    return COMPARE(((const struct api_token *)left)->made_ms, ((const struct api_token *)right)->made_ms);
}

void api_tokens_handle_list(struct peer *peer, const struct message *message)
{
    (void)message;
    struct api_token_list list = { 0 };
    map_each (entry, &peer->controller->api_tokens->by_key) {
        const struct api_token *token = entry->value;
        if (caller_may_act_for(&peer->caller, token->uid) && token->expires_ms > clock_wall_ms())
            vector_push(&list.tokens, *token);
    }
    vector_sort(&list.tokens, compare_ages);
    peer_reply(peer, MSG_API_TOKENS, &list);
    vector_free(&list.tokens);
}

static bool revoke_token(struct peer *peer, const char *id, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    map_each (entry, &peer->controller->api_tokens->by_key) {
        const struct api_token *token = entry->value;
        if (text_equal(token->id, id) && caller_may_act_for(&peer->caller, token->uid)) {
            log_info("user %u revoked API token %s", peer->caller.uid, id);
            api_tokens_put(peer->controller, arena_copy(&arena, entry->key, entry->key_size), NULL);
            return true;
        }
    }
    return error_set(err, ERR_INVALID, "you have no token with that id; `rota api-token --list` shows them");
}

void api_tokens_handle_revoke(struct peer *peer, const struct message *message)
{
    struct error err;
    peer_answer(peer, revoke_token(peer, ((const struct api_token_name *)message->body)->text, &err), &err);
}

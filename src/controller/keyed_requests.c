#include "controller/keyed_requests.h"

#include "controller/loop/audit_trail.h"
#include "controller/loop/receipts.h"
#include "controller/loop/reply.h"
#include "controller/nodes/access.h"
#include "controller/requests/audit.h"
#include "controller/routes.h"

static bool unwrap(const struct keyed_request *keyed, struct arena *arena, struct message *command,
                   struct error *err)
{
    if (keyed->key.size != RETRY_KEY_BYTES || !receipt_is_needed(keyed->kind))
        return error_set(err, ERR_PROTOCOL, "a request of kind %u cannot carry this retry key", keyed->kind);
    if (!message_decode(keyed->kind, keyed->body, arena, command, err))
        return false;
    return !command->has_unknown ||
           error_set(err, ERR_UNSUPPORTED,
                     "this order is from a later release than the controller's " ROTA_VERSION
                     "; upgrade the controller first");
}

static void repeat_reply(struct peer *peer, const struct receipt *receipt)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct message reply;
    struct error err = { ERR_PROTOCOL, "the order was carried out, but its reply cannot be read" };
    if (message_decode(receipt->kind, receipt->body, &arena, &reply, &err) && reply.body)
        peer_reply(peer, reply.kind, reply.body);
    else
        peer_refuse(peer, &err);
}

static void on_allowed(struct peer *peer, const struct message *command)
{
    const struct receipt *receipt = receipts_find(peer);
    if (receipt && !receipt->progress) {
        receipts_forget_peer(peer);
        audit_trail_forget_peer(peer);
        repeat_reply(peer, receipt);
    } else {
        routes_enqueue(peer, command);
    }
}

void keyed_requests_handle(struct peer *peer, const struct message *message)
{
    const struct keyed_request *keyed = message->body;
    AUTO_ARENA struct arena arena = { 0 };
    struct message command;
    struct error err;
    receipts_forget_peer(peer);
    if (!unwrap(keyed, &arena, &command, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    receipts_begin_request(peer, keyed->key);
    peer->request = command.kind;
    audit_begin_request(peer, &command);
    access_check_then(peer, &command, on_allowed);
}

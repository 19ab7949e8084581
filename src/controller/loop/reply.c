#include "controller/loop/reply.h"

#include "controller/loop/audit_trail.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/receipts.h"
#include "controller/loop/stall.h"
#include "wire/connections.h"

void peer_reply(struct peer *peer, enum message_kind kind, const void *body)
{
    audit_trail_note_reply(peer, kind, body);
    receipts_note_reply(peer, kind, body);
    if (stall_lets_pass(peer, kind, body)) {
        link_send(peer->link, kind, body);
        peer_end_request(peer);
        return;
    }
    if (peer->connection)
        connection_keep(peer->connection);
    open_commit_send(peer->controller, peer->id, kind, body);
}

void peer_refuse(struct peer *peer, const struct error *err)
{
    peer_reply(peer, MSG_REFUSAL, &(struct refusal){ err->code, err->text });
}

void peer_answer(struct peer *peer, bool done, const struct error *err)
{
    if (done)
        peer_reply(peer, MSG_DONE, NULL);
    else
        peer_refuse(peer, err);
}

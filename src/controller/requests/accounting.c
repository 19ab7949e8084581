#include "controller/requests/accounting.h"

#include "controller/loop/reply.h"
#include "controller/requests/privacy.h"
#include "core/accounting.h"
#include "os/clock.h"
#include "wire/policy_requests.h"

void accounting_handle_list_accounts(struct peer *peer, const struct message *message)
{
    (void)message;
    AUTO_ARENA struct arena arena = { 0 };
    struct core *core = peer->controller->core;
    struct account_listing listing = { core_config(core)->cluster_name };
    listing.revision = core_list_accounts(core, clock_wall_ms(), &arena, &listing.associations, &listing.qos);
    privacy_filter_associations(peer, &listing.associations);
    peer_reply(peer, MSG_ACCOUNTS, &listing);
}

void accounting_handle_account_command(struct peer *peer, const struct message *message)
{
    struct error err;
    bool done =
        core_change_accounts(peer->controller->core, clock_wall_ms(), &peer->caller, message->body, &err);
    peer_answer(peer, done, &err);
}

void accounting_handle_list_reservations(struct peer *peer, const struct message *message)
{
    (void)message;
    AUTO_ARENA struct arena arena = { 0 };
    peer_reply(peer, MSG_RESERVATIONS,
               &(struct reservation_listing){ core_list_reservations(peer->controller->core, &arena),
                                              clock_wall_ms() });
}

void accounting_handle_reservation_command(struct peer *peer, const struct message *message)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct reservation made;
    struct reservation_listing listing = { { &made, 1 }, clock_wall_ms() };
    struct error err;
    if (core_change_reservation(peer->controller->core, listing.now_ms, &peer->caller, message->body, &arena,
                                &made, &err))
        peer_reply(peer, MSG_RESERVATIONS, &listing);
    else
        peer_refuse(peer, &err);
}

#include "controller/sharing.h"

void sharing_handle_list_accounts(struct peer *peer, const struct message *message)
{
    (void)message;
    peer_refuse(peer, &(struct error){ ERR_UNSUPPORTED, "this release keeps no accounts or reservations" });
}

void sharing_handle_account_order(struct peer *peer, const struct message *message)
{
    (void)message;
    peer_refuse(peer, &(struct error){ ERR_UNSUPPORTED, "this release keeps no accounts or reservations" });
}

void sharing_handle_list_reservations(struct peer *peer, const struct message *message)
{
    (void)message;
    peer_refuse(peer, &(struct error){ ERR_UNSUPPORTED, "this release keeps no accounts or reservations" });
}

void sharing_handle_reservation_order(struct peer *peer, const struct message *message)
{
    (void)message;
    peer_refuse(peer, &(struct error){ ERR_UNSUPPORTED, "this release keeps no accounts or reservations" });
}

/* policy_requests.h: the controller's replies to commands about accounts, shares and reservations. */
#pragma once

#include "model/account.h"
#include "model/reservation.h"

struct account_listing {
    const char *cluster_name;
    uint64_t revision;
    /* The tree is listed from its root. Each account is followed by its users, and then by its children. */
    association_usage_vector associations;
    qos_vector qos;
};

struct reservation_listing {
    reservation_vector reservations; /* The reservations are sorted by their start. */
    int64_t now_ms;
};

extern const struct record_type account_listing_type, reservation_listing_type;

/* policy_requests.h: what the commands about accounts, shares and reservations get from the controller. */
#pragma once

#include "model/account.h"
#include "model/reservation.h"

struct account_listing {
    const char *cluster_name;
    uint64_t revision;
    association_usage_vector
        associations; /* The tree from the root, each account before its users and then its children. */
    qos_vector qos;
};

struct reservation_listing {
    reservation_vector reservations; /* By start. */
    int64_t now_ms;
};

extern const struct record_type account_listing_type, reservation_listing_type;

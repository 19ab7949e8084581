#include "wire/policy_requests.h"

RECORD_TYPE(account_listing, FIELD(account_listing, cluster_name), FIELD(account_listing, revision),
            FIELD_VECTOR_OF(account_listing, associations, association_usage),
            FIELD_VECTOR_OF(account_listing, qos, qos));

RECORD_TYPE(reservation_listing, FIELD_VECTOR_OF(reservation_listing, reservations, reservation),
            FIELD(reservation_listing, now_ms));

#include "model/cluster_event.h"

RECORD_TYPE(cluster_event, FIELD(cluster_event, number), FIELD(cluster_event, at_ms),
            FIELD(cluster_event, node), FIELD(cluster_event, responding), FIELD(cluster_event, drain),
            FIELD(cluster_event, down), FIELD(cluster_event, gone), FIELD(cluster_event, id),
            FIELD(cluster_event, array_id), FIELD(cluster_event, task), FIELD(cluster_event, tasks),
            FIELD(cluster_event, attempt), FIELD(cluster_event, uid), FIELD(cluster_event, state),
            FIELD(cluster_event, hold), FIELD(cluster_event, status), FIELD(cluster_event, het_offset),
            FIELD(cluster_event, het_size));
RECORD_TYPE(event_list, FIELD_VECTOR_OF(event_list, events, cluster_event));

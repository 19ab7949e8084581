/* audit.h: reading the audit trail, and the spans in which nodes were out of service. */
#pragma once

#include "client/client.h"
#include "wire/audit.h"

/* Fetches every page. The oldest record comes first. */
bool client_list_audit(struct client *client, struct audit_query query, struct arena *arena,
                       audit_record_vector *records, struct error *err);

/* A span in which a node was down or drained for one reason. A node that still runs jobs is not yet drained.
 */
struct node_outage {
    const struct audit_record *start;
    struct maybe end_ms; /* This is unset while the outage lasts. */
};

typedef VECTOR(struct node_outage) node_outage_vector;

/* The outages are in the order of their starts, and those of one node do not overlap. */
bool client_list_node_outages(struct client *client, struct arena *arena, node_outage_vector *outages,
                              struct error *err);

/* A span in which a maintenance reservation held some nodes, or is going to. */
struct maintenance_span {
    const char *nodes; /* A host list. */
    int64_t since_ms, until_ms;
};

typedef VECTOR(struct maintenance_span) maintenance_span_vector;

/* The spans may overlap. */
bool client_list_maintenance(struct client *client, struct arena *arena, maintenance_span_vector *spans,
                             struct error *err);

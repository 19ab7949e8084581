#include "wire/audit.h"

RECORD_TYPE(audit_record, FIELD(audit_record, number), FIELD(audit_record, at_ms), FIELD(audit_record, uid),
            FIELD(audit_record, origin), FIELD(audit_record, topic), FIELD(audit_record, action),
            FIELD(audit_record, target), FIELD(audit_record, target_uid), FIELD(audit_record, details),
            FIELD(audit_record, refusal), FIELD(audit_record, planned_nodes),
            FIELD(audit_record, planned_start_ms), FIELD(audit_record, planned_end_ms));
RECORD_TYPE(audit_query, FIELD(audit_query, after), FIELD(audit_query, since_ms),
            FIELD(audit_query, until_ms), FIELD(audit_query, uid), FIELD(audit_query, only_node_states));
RECORD_TYPE(audit_page, FIELD_VECTOR_OF(audit_page, records, audit_record), FIELD(audit_page, cursor),
            FIELD(audit_page, more));

const char *audit_topic_name(enum audit_topic topic)
{
    static const char *const names[AUDIT_TOPIC_COUNT] = { "cluster",    "job",         "node",
                                                          "node-state", "partition",   "reservation",
                                                          "account",    "association", "qos",
                                                          "pool",       "token" };
    return topic < COUNT_OF(names) ? names[topic] : "other";
}

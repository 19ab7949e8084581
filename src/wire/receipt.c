#include "wire/receipt.h"

RECORD_TYPE(keyed_request, FIELD(keyed_request, key), FIELD(keyed_request, kind), FIELD(keyed_request, body));

RECORD_TYPE(receipt, FIELD(receipt, uid), FIELD(receipt, kind), FIELD(receipt, body));

/* Making a token is left out, because its reply is a secret that the store must not hold. A token whose reply
 * was lost is of no use to anyone. */
bool receipt_is_needed(enum message_kind kind)
{
    return kind == MSG_JOB_COMMAND || kind == MSG_NODE_COMMAND || kind == MSG_PARTITION_COMMAND ||
           kind == MSG_ACCOUNT_COMMAND || kind == MSG_RESERVATION_COMMAND || kind == MSG_CHANGE_POOL ||
           kind == MSG_REVOKE_TOKENS || kind == MSG_REVOKE_API_TOKEN || kind == MSG_REMOVE_NODES ||
           kind == MSG_BACK_UP;
}

#include "wire/receipt.h"

#include "wire/request_traits.h"

RECORD_TYPE(keyed_request, FIELD(keyed_request, key), FIELD(keyed_request, kind), FIELD(keyed_request, body));

RECORD_TYPE(receipt, FIELD(receipt, uid), FIELD(receipt, kind), FIELD(receipt, body),
            FIELD_POINTER_TO(receipt, progress, command_progress));

bool receipt_is_needed(enum message_kind kind)
{
    return request_traits_of(kind)->needs_receipt;
}

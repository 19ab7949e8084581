#include "wire/restore_messages.h"

RECORD_TYPE(store_home, FIELD(store_home, is_backup), FIELD(store_home, file_id), FIELD(store_home, host),
            FIELD(store_home, dir), FIELD(store_home, epoch), FIELD(store_home, is_stopped));

RECORD_TYPE(confirm_request, FIELD(confirm_request, names), FIELD(confirm_request, all),
            FIELD(confirm_request, jobs));

RECORD_TYPE(credential, FIELD(credential, kind), FIELD(credential, name), FIELD(credential, uid),
            FIELD(credential, detail));

RECORD_TYPE(confirm_reply, FIELD(confirm_reply, confirmed), FIELD(confirm_reply, released_jobs),
            FIELD_VECTOR_OF(confirm_reply, waiting, credential));

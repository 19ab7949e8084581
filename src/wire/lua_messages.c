#include "wire/lua_messages.h"

RECORD_TYPE(lua_call, FIELD_POINTER_TO(lua_call, request, submit_request),
            FIELD_VECTOR_OF(lua_call, partitions, partition), FIELD(lua_call, default_account),
            FIELD(lua_call, default_qos), FIELD(lua_call, cluster_name),
            FIELD_POINTER_TO(lua_call, changes, job_changes), FIELD_VECTOR_OF(lua_call, jobs, job),
            FIELD(lua_call, caller_uid), FIELD(lua_call, now_ms), FIELD(lua_call, het_offset));
RECORD_TYPE(lua_answer, FIELD_POINTER_TO(lua_answer, request, submit_request), FIELD(lua_answer, refusal),
            FIELD(lua_answer, failure), FIELD_POINTER_TO(lua_answer, changes, job_changes));

const struct codec lua_call_codec = { &lua_call_type };
const struct codec lua_answer_codec = { &lua_answer_type };

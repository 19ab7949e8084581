#include "wire/agent_messages.h"

RECORD_TYPE(agent_hello, FIELD(agent_hello, capabilities), FIELD(agent_hello, node),
            FIELD_IN_PLACE(agent_hello, machine, machine), FIELD_VECTOR_OF(agent_hello, runs, run_id));

RECORD_TYPE(agent_welcome, FIELD(agent_welcome, capabilities), FIELD(agent_welcome, epoch),
            FIELD(agent_welcome, cluster_name), FIELD_IN_PLACE(agent_welcome, hardware, hardware),
            FIELD(agent_welcome, kill_wait_s), FIELD(agent_welcome, over_time_s));

RECORD_TYPE(launch, FIELD_IN_PLACE(launch, wish, run_wish), FIELD_IN_PLACE(launch, job, job),
            FIELD(launch, share), FIELD_IN_PLACE(launch, array, array_shape), FIELD(launch, script),
            FIELD(launch, context));

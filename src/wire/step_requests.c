#include "wire/step_requests.h"

RECORD_TYPE(await_start_request, FIELD(await_start_request, job), FIELD(await_start_request, immediate));

RECORD_TYPE(start_reply, FIELD_IN_PLACE(start_reply, job, job), FIELD(start_reply, cluster_name),
            FIELD(start_reply, kill_wait_s), FIELD_VECTOR_OF(start_reply, later_parts, job));

RECORD_TYPE(make_step_request, FIELD_IN_PLACE(make_step_request, request, step_request),
            FIELD(make_step_request, immediate));

RECORD_TYPE(step_ticket, FIELD(step_ticket, epoch), FIELD_IN_PLACE(step_ticket, job, job),
            FIELD_IN_PLACE(step_ticket, step, job_step), FIELD_IN_PLACE(step_ticket, array, array_bounds),
            FIELD(step_ticket, addresses), FIELD(step_ticket, groups), FIELD(step_ticket, attach_only),
            FIELD(step_ticket, kill_wait_s));

RECORD_TYPE(step_grant, FIELD(step_grant, ticket), FIELD(step_grant, key));

RECORD_TYPE(release_request, FIELD(release_request, job), FIELD(release_request, exit_code),
            FIELD(release_request, signal));

RECORD_TYPE(attend_reply, FIELD(attend_reply, stop));

RECORD_TYPE(step_query, FIELD(step_query, jobs), FIELD(step_query, next_job), FIELD(step_query, after));

RECORD_TYPE(step_page, FIELD_VECTOR_OF(step_page, steps, job_step), FIELD(step_page, more),
            FIELD(step_page, next_job), FIELD(step_page, after));

RECORD_TYPE(cluster_secret, FIELD(cluster_secret, key));

#include "model/job_spec.h"

#include "model/run_report.h"

RECORD_TYPE(limit_warning, FIELD(limit_warning, signal), FIELD(limit_warning, before_s),
            FIELD(limit_warning, to_batch_shell));

RECORD_TYPE(job_spec, FIELD(job_spec, uid), FIELD(job_spec, gid), FIELD(job_spec, script_hash),
            FIELD(job_spec, context_hash), FIELD(job_spec, name), FIELD(job_spec, partition),
            FIELD(job_spec, account), FIELD(job_spec, qos), FIELD(job_spec, wckey), FIELD(job_spec, comment),
            FIELD(job_spec, extra), FIELD_IN_PLACE(job_spec, resources, resources),
            FIELD(job_spec, time_limit_s), FIELD(job_spec, min_time_s), FIELD(job_spec, begin_ms),
            FIELD(job_spec, deadline_ms), FIELD(job_spec, nice), FIELD(job_spec, priority),
            FIELD(job_spec, requeue), FIELD(job_spec, cancel_if_stranded),
            FIELD(job_spec, survives_node_loss), FIELD_IN_PLACE(job_spec, limit_warning, limit_warning),
            FIELD(job_spec, work_dir), FIELD(job_spec, stdin_path), FIELD(job_spec, stdout_path),
            FIELD(job_spec, stderr_path), FIELD(job_spec, open_mode), FIELD(job_spec, command),
            FIELD(job_spec, arguments), FIELD(job_spec, mail_events), FIELD(job_spec, mail_user),
            FIELD(job_spec, submit_dir), FIELD(job_spec, submit_host), FIELD(job_spec, submit_line),
            FIELD(job_spec, warnings), FIELD(job_spec, kind), FIELD_POINTER_TO(job_spec, qsub, qsub_spec),
            FIELD(job_spec, reservation), FIELD(job_spec, retries), FIELD(job_spec, grows),
            FIELD(job_spec, from_untrusted_host), FIELD(job_spec, unlisted_groups),
            FIELD(job_spec, required_groups), FIELD(job_spec, needs_operator), FIELD(job_spec, resumes),
            FIELD(job_spec, max_fails), FIELD(job_spec, has_items),
            FIELD_POINTER_TO(job_spec, whole_array, array_bounds), FIELD(job_spec, git_commit),
            FIELD(job_spec, time_in_minutes), FIELD(job_spec, member_partition));

RECORD_TYPE(process_limit, FIELD(process_limit, resource), FIELD(process_limit, soft));

RECORD_TYPE(job_context, FIELD(job_context, environment), FIELD(job_context, umask),
            FIELD_VECTOR_OF(job_context, limits, process_limit), FIELD(job_context, groups),
            FIELD(job_context, login_environment), FIELD(job_context, limits_are_implied),
            FIELD(job_context, items));

RECORD_TYPE(submission, FIELD_IN_PLACE(submission, spec, job_spec), FIELD(submission, array),
            FIELD(submission, throttle), FIELD_IN_PLACE(submission, dependency, dependency),
            FIELD(submission, hold));

#include "wire/maintenance_requests.h"

RECORD_TYPE(event_query, FIELD(event_query, after), FIELD(event_query, wait));
RECORD_TYPE(event_page, FIELD_IN_PLACE(event_page, list, event_list), FIELD(event_page, cursor),
            FIELD(event_page, missed));
RECORD_TYPE(spread, FIELD(spread, count), FIELD(spread, sum), FIELD(spread, last), FIELD(spread, median),
            FIELD(spread, p99), FIELD(spread, max));
RECORD_TYPE(request_totals, FIELD(request_totals, uid), FIELD(request_totals, count),
            FIELD(request_totals, busy_us));
RECORD_TYPE(stats, FIELD(stats, now_ms), FIELD(stats, since_ms), FIELD(stats, pending), FIELD(stats, running),
            FIELD(stats, submitted), FIELD(stats, started), FIELD(stats, completed), FIELD(stats, cancelled),
            FIELD(stats, failed), FIELD(stats, connections), FIELD(stats, agents),
            FIELD(stats, deferred_requests), FIELD(stats, damaged_records),
            FIELD_IN_PLACE(stats, pass_us, spread), FIELD_IN_PLACE(stats, planning_us, spread),
            FIELD_IN_PLACE(stats, commit_us, spread), FIELD_IN_PLACE(stats, commit_writes, spread),
            FIELD_VECTOR_OF(stats, users, request_totals));
RECORD_TYPE(stats_request, FIELD(stats_request, reset));
RECORD_TYPE(backup_request, FIELD(backup_request, path));
RECORD_TYPE(history_import, FIELD_VECTOR_OF(history_import, jobs, job),
            FIELD_VECTOR_OF(history_import, steps, job_step), FIELD(history_import, next_id),
            FIELD(history_import, dry_run));
RECORD_TYPE(import_result, FIELD(import_result, added), FIELD(import_result, present),
            FIELD(import_result, taken_ids));

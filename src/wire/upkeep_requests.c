#include "wire/upkeep_requests.h"

RECORD_TYPE(event_query, FIELD(event_query, after), FIELD(event_query, wait));
RECORD_TYPE(event_page, FIELD_IN_PLACE(event_page, list, event_list), FIELD(event_page, cursor),
            FIELD(event_page, missed));
RECORD_TYPE(spread, FIELD(spread, count), FIELD(spread, sum), FIELD(spread, last), FIELD(spread, median),
            FIELD(spread, p99), FIELD(spread, most));
RECORD_TYPE(request_totals, FIELD(request_totals, uid), FIELD(request_totals, count),
            FIELD(request_totals, busy_us));
RECORD_TYPE(vitals, FIELD(vitals, now_ms), FIELD(vitals, since_ms), FIELD(vitals, pending),
            FIELD(vitals, running), FIELD(vitals, submitted), FIELD(vitals, started),
            FIELD(vitals, completed), FIELD(vitals, cancelled), FIELD(vitals, failed),
            FIELD(vitals, connections), FIELD(vitals, agents), FIELD(vitals, deferred_requests),
            FIELD(vitals, damaged_records), FIELD_IN_PLACE(vitals, pass_us, spread),
            FIELD_IN_PLACE(vitals, planning_us, spread), FIELD_IN_PLACE(vitals, commit_us, spread),
            FIELD_IN_PLACE(vitals, commit_writes, spread), FIELD_VECTOR_OF(vitals, users, request_totals));
RECORD_TYPE(vitals_request, FIELD(vitals_request, reset));
RECORD_TYPE(backup_request, FIELD(backup_request, path));

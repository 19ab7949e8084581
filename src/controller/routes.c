#include "controller/routes.h"

#include "controller/loop/request_queue.h"
#include "controller/nodes/agent_reports.h"
#include "controller/nodes/enrolment.h"
#include "controller/nodes/hello.h"
#include "controller/nodes/members.h"
#include "controller/nodes/removal.h"
#include "controller/pools/pools.h"
#include "controller/requests/accounting.h"
#include "controller/requests/api_tokens.h"
#include "controller/requests/audit.h"
#include "controller/requests/commands.h"
#include "controller/requests/confirm.h"
#include "controller/requests/events.h"
#include "controller/requests/explain/explanations.h"
#include "controller/requests/explain/held_cpus.h"
#include "controller/requests/explain/logs.h"
#include "controller/requests/explain/node_query.h"
#include "controller/requests/explain/usage.h"
#include "controller/requests/import.h"
#include "controller/requests/job_end.h"
#include "controller/requests/listing.h"
#include "controller/requests/maintenance.h"
#include "controller/requests/reconfigure.h"
#include "controller/requests/shutdown.h"
#include "controller/requests/stats_report.h"
#include "controller/requests/status.h"
#include "controller/requests/steps.h"
#include "controller/requests/submit.h"

static request_handler *const handlers[MSG_KIND_LIMIT] = {
#define REQUEST(kind, handler, ...) [kind] = (handler),
#include "wire/requests.def"
#undef REQUEST
};

request_handler *routes_find(enum message_kind kind)
{
    return kind < MSG_KIND_LIMIT ? handlers[kind] : NULL;
}

void routes_enqueue(struct peer *peer, const struct message *message)
{
    request_queue_take(peer, message, routes_find(message->kind));
}

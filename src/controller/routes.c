/* Which handler each message goes to. */
#include "controller/controller.h"
#include "controller/loop/receipts.h"
#include "controller/nodes/memory_use.h"
#include "controller/nodes/trust.h"
#include "controller/pools/pools.h"
#include "controller/requests/accounting.h"
#include "controller/requests/api_tokens.h"
#include "controller/requests/confirm.h"
#include "controller/requests/explain/handlers.h"

static const struct route routes[MSG_KIND_LIMIT] = {
    [MSG_SUBMIT] = { submit_handle },
    [MSG_KEYED_REQUEST] = { receipts_handle_keyed },
    [MSG_WAIT] = { waiters_handle_wait },
    [MSG_LIST_JOBS] = { listing_handle_jobs },
    [MSG_GET_PAYLOAD] = { listing_handle_payload },
    [MSG_LIST_CLUSTER] = { listing_handle_cluster },
    [MSG_JOB_COMMAND] = { commands_handle_jobs },
    [MSG_NODE_COMMAND] = { commands_handle_nodes },
    [MSG_PARTITION_COMMAND] = { commands_handle_partition },
    [MSG_AWAIT_START] = { steps_handle_await_start },
    [MSG_MAKE_STEP] = { steps_handle_make },
    [MSG_JOIN_STEP] = { steps_handle_join },
    [MSG_ATTEND] = { steps_handle_attend },
    [MSG_RELEASE] = { steps_handle_release },
    [MSG_LIST_STEPS] = { listing_handle_steps },
    [MSG_EXPLAIN] = { explanations_handle },
    [MSG_GET_USAGE] = { job_usage_handle },
    [MSG_READ_LOG] = { logs_handle },
    [MSG_INQUIRY_ANSWER] = { node_queries_handle_answer, .from_agent = true },
    [MSG_LIST_ACCOUNTS] = { accounting_handle_list_accounts },
    [MSG_ACCOUNT_COMMAND] = { accounting_handle_account_command },
    [MSG_LIST_RESERVATIONS] = { accounting_handle_list_reservations },
    [MSG_RESERVATION_COMMAND] = { accounting_handle_reservation_command },
    [MSG_LIST_POOLS] = { pools_handle_list },
    [MSG_CHANGE_POOL] = { pools_handle_change },
    [MSG_LIST_EVENTS] = { events_handle_list },
    [MSG_GET_STATS] = { stats_handle },
    [MSG_BACK_UP] = { maintenance_handle_backup },
    [MSG_MAKE_API_TOKEN] = { api_tokens_handle_make },
    [MSG_CHECK_API_TOKEN] = { api_tokens_handle_check },
    [MSG_LIST_API_TOKENS] = { api_tokens_handle_list },
    [MSG_REVOKE_API_TOKEN] = { api_tokens_handle_revoke },
    [MSG_GET_STATUS] = { admin_handle_status },
    [MSG_RECONFIGURE] = { admin_handle_reconfigure },
    [MSG_SHUTDOWN] = { admin_handle_shutdown },
    [MSG_MAKE_TOKEN] = { enrolment_handle_make_token },
    [MSG_REVOKE_TOKENS] = { enrolment_handle_revoke_tokens },
    [MSG_REMOVE_NODES] = { members_handle_remove },
    [MSG_CONFIRM_RESTORE] = { confirm_handle },
    [MSG_LIST_MEMBERS] = { members_handle_list },
    [MSG_HELLO] = { agents_handle_hello },
    [MSG_RUN_EXIT] = { agents_handle_exit, .from_agent = true },
    [MSG_HEARTBEAT] = { agents_handle_heartbeat, .from_agent = true },
    [MSG_MEMORY_REPORT] = { memory_use_handle_report, .from_agent = true },
    [MSG_HEALTH] = { agents_handle_health, .from_agent = true },
    [MSG_LEAVING] = { agents_handle_leaving, .from_agent = true },
    [MSG_RENEW] = { enrolment_handle_renew, .from_agent = true },
};

const struct route *routes_find(enum message_kind kind)
{
    return &routes[kind < MSG_KIND_LIMIT ? kind : 0];
}

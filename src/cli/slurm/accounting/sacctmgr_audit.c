#include "cli/slurm/accounting/sacctmgr_audit.h"

#include "base/hostlist.h"
#include "cli/common/when.h"
#include "client/audit.h"
#include "os/clock.h"

/* Each list that is not empty narrows the listing. */
struct request {
    struct listing_options options;
    bool of_events, all_time;
    struct maybe since_ms, until_ms;
    u32_vector actors, users;
    string_vector actions, accounts, nodes, states, reasons, types;
    const char *format;
};

struct audit_row {
    struct row row;
    const struct audit_record *record;
    struct maybe end_ms;
};

#define RECORD (CONTAINER_OF(row, struct audit_row, row)->record)
#define END_MS (CONTAINER_OF(row, struct audit_row, row)->end_ms)

/* Returns NULL for a topic that Slurm does not count as a transaction. */
static const char *entity_of(const struct audit_record *record)
{
    return record->topic == AUDIT_ACCOUNT       ? "Accounts"
           : record->topic == AUDIT_ASSOCIATION ? "Associations"
           : record->topic == AUDIT_QOS         ? "QOS"
                                                : NULL;
}

static struct value action(const struct row *row)
{
    const char *verb = text_equal(RECORD->action, "add")      ? "Add"
                       : text_equal(RECORD->action, "remove") ? "Remove"
                                                              : "Modify";
    return value_printf(row, "%s %s", verb, entity_of(RECORD));
}

static struct value where(const struct row *row)
{
    if (!RECORD->target_uid.set)
        return value_text(RECORD->target);
    return value_printf(row, "acct=%s user=%s", RECORD->target,
                        view_user_name(row->view, (uint32_t)RECORD->target_uid.value));
}

static FACT(number, value_number((int64_t)RECORD->number));
static FACT(start, value_time(RECORD->at_ms));
static FACT(end, value_maybe_time(END_MS));
static FACT(duration,
            value_of(VALUE_DURATION, MAX(maybe_or(END_MS, row->view->now_ms) - RECORD->at_ms, 0) / 1000));
static FACT(actor, value_text(view_user_name(row->view, (uint32_t)RECORD->uid.value)));
static FACT(actor_and_uid, RECORD->uid.set
                               ? value_printf(row, "%s(%" PRId64 ")", actor(row).text, RECORD->uid.value)
                               : NO_VALUE);
static FACT(details, value_text(text_equal(RECORD->action, "reset") ? "RawUsage=0" : RECORD->details));
static FACT(cluster, value_text(row->view->cluster_name));
static FACT(kind_of_event, ((void)row, value_text("Node")));
static FACT(node, value_text(RECORD->target));
static FACT(state, value_text(text_equal(RECORD->action, AUDIT_DOWN) ? "DOWN" : "DRAIN"));

static const struct field transaction_fields[] = {
    { "TimeStamp", "Time", start, .width = 19 }, { "Action", .get = action, .width = 20 },
    { "Actor", .get = actor, .width = 10 },      { "Where", .get = where, .width = 20 },
    { "Info", .get = details, .width = 20 },     { "ID", .get = number, .width = 6 },
    { "Cluster", .get = cluster, .width = 10 },
};

static const struct field event_fields[] = {
    { "Cluster", .get = cluster, .width = 10 },
    { "NodeName", .get = node, .width = -15 },
    { "TimeStart", .get = start, .width = 19 },
    { "TimeEnd", .get = end, .absent = "Unknown", .width = 19 },
    { "State", .get = state, .width = 6 },
    { "Reason", .get = details, .width = 30 },
    { "User", .get = actor_and_uid, .width = 10 },
    { "Start", "TimeStart", start, .width = 19 },
    { "End", "TimeEnd", end, "Unknown", .width = 19 },
    { "Duration", .get = duration, .width = 13 },
    { "Event", .get = kind_of_event, .width = 7 },
};

const struct field_table sacctmgr_event_fields = { "event", event_fields, COUNT_OF(event_fields) };
const struct field_table sacctmgr_transaction_fields = { "transaction", transaction_fields,
                                                         COUNT_OF(transaction_fields) };

static bool names_events(const char *word)
{
    return term_abbreviates(word, "events", 1);
}

bool sacctmgr_audit_is_asked(const string_vector *words)
{
    return words->count > 1 &&
           (term_abbreviates(words->items[0], "show", 2) || term_abbreviates(words->items[0], "list", 2)) &&
           (names_events(words->items[1]) || term_abbreviates(words->items[1], "transactions", 3) ||
            text_equal_nocase(words->items[1], "txn"));
}

static bool read_time(const char *text, struct maybe *when_ms, struct error *err)
{
    when_ms->set = true;
    return when_parse(text, true, &when_ms->value, err);
}

static bool read_condition(struct request *request, struct arena *arena, struct term term, struct error *err)
{
    const struct {
        const char *key;
        size_t shortest;
        bool of_events;
        string_vector *list;
    } lists[] = { { "Actions", 4, false, &request->actions },
                  { "Accounts", 3, false, &request->accounts },
                  { "States", 5, true, &request->states },
                  { "Reasons", 1, true, &request->reasons },
                  { "Events", 2, true, &request->types } };
    const char *value = text_or(term.value, "");
    if (!term.value &&
        (text_equal_nocase(term.key, "where") || term_abbreviates(term.key, "All_Clusters", 5)))
        return true;
    if (!term.value && term_abbreviates(term.key, "All_Time", 5))
        return request->all_time = true;
    if (term_abbreviates(term.key, "Format", 1))
        return (request->format = value);
    if (term_abbreviates(term.key, "Clusters", 2))
        return (request->options.clusters = value);
    if (term_abbreviates(term.key, "Start", 1))
        return read_time(value, &request->since_ms, err);
    if (term_abbreviates(term.key, "End", 1))
        return read_time(value, &request->until_ms, err);
    if (term_abbreviates(term.key, "Users", 1))
        return listing_parse_users(arena, value, request->of_events ? &request->actors : &request->users,
                                   err);
    if (!request->of_events && term_abbreviates(term.key, "Actors", 4))
        return listing_parse_users(arena, value, &request->actors, err);
    if (request->of_events && term_abbreviates(term.key, "Nodes", 1))
        return hostlist_expand(arena, value, &request->nodes, err);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i].of_events == request->of_events &&
            term_abbreviates(term.key, lists[i].key, lists[i].shortest)) {
            *lists[i].list = text_split(arena, value, ",");
            return true;
        }
    }
    return error_set(err, ERR_SYNTAX, "Unknown condition: %.60s; give Start, End, User, Format, %s", term.key,
                     request->of_events ? "Nodes, States, Reason or All_Time" : "Actor, Action or Accounts");
}

static bool admits_text(const string_vector *wanted, const char *text)
{
    vector_each (each, wanted) {
        if (text_equal_nocase(*each, text))
            return true;
    }
    return !wanted->count;
}

static bool admits_user(const u32_vector *wanted, struct maybe uid)
{
    return !wanted->count || (uid.set && u32s_contain(wanted, (uint32_t)uid.value));
}

static bool add_transactions(const struct request *request, struct client *client, struct view *view,
                             struct layout *layout, struct buffer *out, struct error *err)
{
    audit_record_vector records = { 0 };
    if (!client_list_audit(client, (struct audit_query){ 0, request->since_ms, request->until_ms },
                           view->arena, &records, err))
        return false;
    vector_each (record, &records) {
        const struct audit_row row = { { view }, record };
        if (entity_of(record) && !record->refusal && admits_user(&request->actors, record->uid) &&
            admits_user(&request->users, record->target_uid) &&
            admits_text(&request->accounts, record->target) &&
            admits_text(&request->actions, action(&row.row).text))
            table_add_row(layout, &row.row, out);
    }
    return true;
}

/* As in Slurm, the listing goes back one day, unless it is given a start or chooses by state. */
static bool add_events(const struct request *request, struct client *client, struct view *view,
                       struct layout *layout, struct buffer *out, struct error *err)
{
    const int64_t day_ms = INT64_C(24) * 3600 * 1000;
    int64_t since_ms =
        maybe_or(request->since_ms, request->all_time || request->states.count ? 0 : view->now_ms - day_ms);
    node_outage_vector outages = { 0 };
    if (!client_list_node_outages(client, view->arena, &outages, err))
        return false;
    vector_each (outage, &outages) {
        const struct audit_record *record = outage->start;
        const struct audit_row row = { { view }, record, outage->end_ms };
        if (maybe_or(outage->end_ms, INT64_MAX) >= since_ms &&
            record->at_ms <= maybe_or(request->until_ms, INT64_MAX) &&
            admits_user(&request->actors, record->uid) && admits_text(&request->nodes, record->target) &&
            admits_text(&request->states, state(&row.row).text) &&
            admits_text(&request->reasons, record->details) && admits_text(&request->types, "Node"))
            table_add_row(layout, &row.row, out);
    }
    return true;
}

bool sacctmgr_audit_show(const struct listing_options *options, const string_vector *words, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request request = { *options, names_events(words->items[1]) };
    request.format = request.of_events ? "Cluster,NodeName,TimeStart,TimeEnd,State,Reason,User"
                                       : "TimeStamp,Action,Actor,Where,Info";
    for (size_t i = 2; i < words->count; i++) {
        if (!read_condition(&request, &arena, term_read(&arena, words->items[i]), err))
            return false;
    }
    const struct field_table table = request.of_events ? sacctmgr_event_fields : sacctmgr_transaction_fields;
    AUTO_VIEW struct view view = view_make(&arena, 0);
    AUTO_CLIENT struct client *client = client_open(NULL, err);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, &arena, err) : NULL;
    if (!status)
        return false;
    view.cluster_name = status->cluster_name;
    view.now_ms = clock_wall_ms();
    view.padded_durations = true;
    AUTO_BUFFER struct buffer out = { 0 };
    struct layout layout;
    if (!listing_check_cluster(&request.options, &view, err) ||
        !sacct_style_begin(&request.options, &arena, &table, request.format, &layout, &out, err) ||
        !(request.of_events ? add_events : add_transactions)(&request, client, &view, &layout, &out, err))
        return false;
    table_flush(&out);
    return true;
}

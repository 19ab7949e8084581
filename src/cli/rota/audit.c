/* rota audit: prints who changed what, or was refused, with the time and the host. */
#include "client/audit.h"
#include "base/text.h"
#include "cli/common/show.h"
#include "cli/common/when.h"
#include "cli/rota/rota.h"
#include "client/json_build.h"
#include "client/json_print.h"
#include "os/users.h"

struct request {
    const char *dir, *user, *since, *until;
    string_vector topics;
    bool refused, json;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "user",
      .letter = 'u',
      .arg = "USER",
      OPTION_SETS(request, user),
      .help = "only this user's requests" },
    { .name = "since",
      .arg = "TIME",
      OPTION_SETS(request, since),
      .help = "only from this time on, such as now-1day" },
    { .name = "until", .arg = "TIME", OPTION_SETS(request, until), .help = "only up to this time" },
    { .name = "topic",
      .arg = "TOPIC,...",
      OPTION_SETS(request, topics),
      .help = "only these topics, such as job,node" },
    { .name = "refused", OPTION_SETS(request, refused), .help = "only the requests that were refused" },
    { .name = "json", OPTION_SETS(request, json), .help = "print a line of JSON for each record" },
};

static bool check_topics(struct arena *arena, const string_vector *topics, struct error *err)
{
    string_vector known = { 0 };
    for (enum audit_topic topic = 0; topic < AUDIT_TOPIC_COUNT; topic++)
        arena_push(arena, &known, audit_topic_name(topic));
    vector_each (topic, topics) {
        if (!strings_contain(&known, *topic))
            return error_set(err, ERR_SYNTAX, "there is no topic \"%.40s\"; give %s", *topic,
                             text_join(arena, &known, ", "));
    }
    return true;
}

static bool make_query(const struct request *request, struct audit_query *query, struct error *err)
{
    uint32_t uid = 0;
    if (request->user && !user_find(request->user, &uid))
        return error_set(err, ERR_SYNTAX, "there is no user \"%.40s\"; give a name or a uid", request->user);
    *query = (struct audit_query){ .since_ms.set = request->since,
                                   .until_ms.set = request->until,
                                   .uid = { request->user, uid } };
    if ((request->since && !when_parse(request->since, true, &query->since_ms.value, err)) ||
        (request->until && !when_parse(request->until, true, &query->until_ms.value, err)))
        return false;
    query->until_ms.value += 999; /* The whole of the last second counts. */
    return true;
}

static const char *name_of(struct arena *arena, struct maybe uid)
{
    return uid.set ? show_user(arena, (uint32_t)uid.value) : NULL;
}

static const char *origin_of(const struct audit_record *record)
{
    return record->topic == AUDIT_NODE_STATE ? NULL : text_or(record->origin, "local");
}

static void print_json(struct arena *arena, const struct audit_record *record)
{
    json_t *object = json_object();
    json_set_count(object, "number", record->number);
    json_set_time(object, "time", maybe_of(record->at_ms));
    json_set_text(object, "user", name_of(arena, record->uid));
    json_set_maybe(object, "uid", record->uid);
    json_set_text(object, "from", origin_of(record));
    json_set_text(object, "topic", audit_topic_name(record->topic));
    json_set_text(object, "action", record->action);
    json_set_text(object, "target", record->target);
    json_set_text(object, "target_user", name_of(arena, record->target_uid));
    json_set_text(object, "details", record->details);
    json_set_text(object, "refusal", record->refusal);
    json_print(stdout, object, JSON_LAYOUT_COMPACT);
    putchar('\n');
}

#define ROW "%-19s %-10s %-16s %-7s %-11s %s"

static void print_row(struct arena *arena, const struct audit_record *record)
{
    AUTO_BUFFER struct buffer what = { 0 };
    buffer_add(&what, text_or(record->action, ""));
    if (record->target)
        buffer_printf(&what, " %s", record->target);
    if (record->target_uid.set)
        buffer_printf(&what, " user %s", name_of(arena, record->target_uid));
    if (record->details)
        buffer_printf(&what, ": %s", record->details);
    if (record->refusal)
        buffer_printf(&what, " [%s]", record->refusal);
    show_line(stdout, ROW, show_date("%Y-%m-%dT%H:%M:%S", record->at_ms).text,
              text_or(name_of(arena, record->uid), "-"), text_or(origin_of(record), "-"),
              record->refusal ? "refused" : "done", audit_topic_name(record->topic), buffer_text(&what));
}

int rota_audit(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "List who changed what or was refused, when and from where. Only operators see other users' records.",
        OPTION_TABLE(options)
    };
    struct request request = { 0 };
    struct audit_query query;
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (!check_topics(cmd->arena, &request.topics, &err) || !make_query(&request, &query, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    audit_record_vector records = { 0 };
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    if (!client || !client_list_audit(client, query, cmd->arena, &records, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    if (!request.json)
        show_line(stdout, ROW, "TIME", "USER", "FROM", "RESULT", "TOPIC", "ACTION");
    vector_each (record, &records) {
        if ((record->refusal || !request.refused) &&
            (!request.topics.count || strings_contain(&request.topics, audit_topic_name(record->topic))))
            (request.json ? print_json : print_row)(cmd->arena, record);
    }
    return 0;
}

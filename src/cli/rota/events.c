/* rota events: prints each change to a job or a node as a line of JSON. */
#include "client/events.h"
#include "cli/rota/rota.h"
#include "client/json_print.h"

struct request {
    struct maybe after;
    bool no_follow, cursor;
};

static bool set_after(const struct option_call *call, struct error *err)
{
    struct maybe *after = &((struct request *)call->target)->after;
    after->set = number_parse_i64(call->value, &after->value) && after->value >= 0;
    return after->set ||
           error_set(err, ERR_SYNTAX, "--after takes an event's cursor, or 0, not \"%.40s\"", call->value);
}

static const struct option_def options[] = {
    { .name = "after",
      .arg = "CURSOR",
      .apply = set_after,
      .help = "go on from this event, or with 0 from the first; the default is from now" },
    { .name = "no-follow", OPTION_SETS(request, no_follow), .help = "stop at the present" },
    { .name = "cursor", OPTION_SETS(request, cursor), .help = "only print the present cursor" },
};

static bool print_page(const struct event_page *page, struct error *err)
{
    AUTO_BUFFER struct buffer lines = { 0 };
    if (page->missed) {
        json_append(&lines, event_gap_json(page), JSON_LAYOUT_COMPACT);
        buffer_add(&lines, "\n");
    }
    vector_each (event, &page->list.events) {
        json_append(&lines, event_json(event), JSON_LAYOUT_COMPACT);
        buffer_add(&lines, "\n");
    }
    return (fputs(buffer_text(&lines), stdout) >= 0 && fflush(stdout) == 0) ||
           error_errno(err, "cannot write the events");
}

static bool print_events(struct request *request, struct error *err)
{
    bool follows = !request->no_follow && !request->cursor;
    AUTO_CLIENT struct client *client = follows ? client_open_to_follow(NULL, err) : client_open(NULL, err);
    while (client) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct event_page *page = client_list_events(
            client, request->after, request->no_follow ? 0 : BLOCKING_LINK_NO_TIMEOUT, &arena, err);
        if (!page || !print_page(page, err))
            return false;
        if (request->cursor)
            printf("%" PRIu64 "\n", page->cursor);
        if (request->cursor || (request->no_follow && !page->list.events.count))
            return true;
        request->after = maybe_of((int64_t)page->cursor);
    }
    return false;
}

int rota_events(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Print each change to a job or a node as a line of JSON, through restarts of the controller.",
        OPTION_TABLE(options)
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (request.cursor && request.after.set)
        return command_fail(cmd, VERB_MISUSED, "--cursor prints no events, so leave out --after");
    return print_events(&request, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

/* rota pool: shows or changes the pools of nodes. */
#include "cli/rota/diagnosis/styled_page.h"
#include "cli/rota/pilots.h"
#include "cli/rota/rota.h"
#include "client/client.h"
#include "client/json_print.h"
#include "client/pools_json.h"
#include "core/explain/format.h"
#include "model/pool_variables.h"

#include <string.h>

struct request {
    const char *dir;
    bool json, no_check;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "json", OPTION_SETS(request, json), .help = "print the status as JSON" },
    { .name = "no-check",
      OPTION_SETS(request, no_check),
      .help = "do not try the settings on the outer scheduler first" },
};

static const char *const verb_names[] = {
    [POOL_ADD] = "add",       [POOL_REMOVE] = "remove", [POOL_PAUSE] = "pause",
    [POOL_RESUME] = "resume", [POOL_RESET] = "reset",   [POOL_SET] = "set"
};

static void add_line(struct page *page, enum style style, const char *const cells[])
{
    static const int columns[] = { 14, 11, 12, -4, -9, -9, -4, -5, -10, -10 };
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        int width = MAX(abs(columns[i]), (int)strlen(cells[i]) + 1);
        page_cell(page, style, columns[i] < 0 ? -width : width, cells[i]);
    }
}

static const char *count_text(struct arena *arena, uint32_t count)
{
    return arena_printf(arena, "%u", count);
}

static const char *money_text(struct arena *arena, bool shown, uint64_t amount)
{
    return shown ? arena_printf(arena, "%.2f", money_units(amount)) : "-";
}

static void add_pool(struct page *page, const struct pool_view *view)
{
    struct arena *arena = page->arena;
    const struct node_pool *pool = &view->pool;
    const char *folder_end = strrchr(pool->provider, '/');
    add_line(page, STYLE_PLAIN,
             (const char *[]){
                 pool->name, folder_end ? folder_end + 1 : pool->provider, pool_state_name(view->state),
                 count_text(arena, pool_view_count(view, ORDER_UP)),
                 count_text(arena, pool_view_count(view, ORDER_STARTING)),
                 count_text(arena, pool_view_count(view, ORDER_STOPPING)), count_text(arena, pool->min_nodes),
                 count_text(arena, pool->max_nodes), money_text(arena, pool->price, view->spent),
                 money_text(arena, pool->budget.set, (uint64_t)pool->budget.value) });
}

static void add_pool_error(struct page *page, const struct pool_view *view)
{
    page_break(page);
    page_add(page, STYLE_WARNING, "%s: %s", view->pool.name, view->problem);
    if (view->state == POOL_BACKING_OFF)
        page_add(page, STYLE_PLAIN, " (next try in %s)", format_span(view->retry_in_ms).text);
}

static void add_machines(struct page *page, const struct pool_view *view, int64_t now_ms)
{
    vector_each (order, &view->orders) {
        page_break(page);
        page_add(page, STYLE_PLAIN, "  %-16s %-9s %s-%" PRIu64 ", ordered %s ago",
                 text_or(order->node, "(stray)"), order_stage_name(order->stage), view->tag,
                 pool_order_machine(order), format_span(now_ms - order->ordered_ms).text);
        if (order->outer_id)
            page_add(page, STYLE_PLAIN, "; pilot %s is %s", order->outer_id,
                     text_or(order->outer_state, "submitted"));
        if (order->is_retired && order->stage == ORDER_UP)
            page_add(page, STYLE_PLAIN, "; it takes no more jobs, since the pool's settings changed");
    }
}

static void print_table(const struct pool_listing *listing, bool with_machines, struct arena *arena)
{
    struct page page = page_for(stdout, arena);
    if (listing->pools.count)
        add_line(&page, STYLE_STRONG,
                 (const char *[]){ "POOL", "PROVIDER", "STATE", "UP", "STARTING", "STOPPING", "MIN", "MAX",
                                   "SPENT", "BUDGET" });
    else
        page_put(&page, STYLE_PLAIN, "There are no pools; `rota pool add` makes one.");
    vector_each (view, &listing->pools) {
        add_pool(&page, view);
        if (with_machines || node_pool_is_queued(&view->pool))
            add_machines(&page, view, listing->now_ms);
    }
    vector_each (view, &listing->pools) {
        if (view->problem)
            add_pool_error(&page, view);
    }
    page_print(&page, stdout);
}

static bool show(struct client *client, const char *name, bool json, struct arena *arena, struct error *err)
{
    const struct pool_listing *all = client_call(client, MSG_LIST_POOLS, NULL, MSG_POOLS, arena, err);
    if (!all)
        return false;
    struct pool_listing listing = { .now_ms = all->now_ms };
    vector_each (view, &all->pools) {
        if (!name || text_equal(view->pool.name, name))
            arena_push(arena, &listing.pools, *view);
    }
    if (name && !listing.pools.count)
        return error_set(err, ERR_INVALID, "there is no pool \"%.60s\"; `rota pool status` lists them", name);
    if (json)
        json_print_document(stdout, pools_json(&listing));
    else
        print_table(&listing, name, arena);
    return true;
}

static bool read_change(const string_vector *words, struct pool_change *change, struct error *err)
{
    *change = (struct pool_change){ 0 };
    while (change->verb < COUNT_OF(verb_names) && !text_equal(words->items[0], verb_names[change->verb]))
        change->verb++;
    if (change->verb == COUNT_OF(verb_names))
        return error_set(err, ERR_SYNTAX,
                         "\"%.40s\" is none of status, logs, add, set, remove, pause, resume and reset",
                         words->items[0]);
    if (words->count < 2 || (words->count > 2) != (change->verb == POOL_ADD || change->verb == POOL_SET))
        return error_set(err, ERR_SYNTAX, "write: rota pool %s NAME%s", words->items[0],
                         change->verb == POOL_ADD   ? " Provider=slurm MaxNodes=8"
                         : change->verb == POOL_SET ? " MaxNodes=16"
                                                    : "");
    change->name = words->items[1];
    change->settings = (string_vector){ .items = words->items + 2, .count = words->count - 2 };
    return true;
}

/* Returns the settings that a change starts from. Returns NULL if the controller is going to refuse the
 * change. */
static const string_vector *settings_before(const struct pool_listing *listing,
                                            const struct pool_change *change)
{
    static const string_vector none;
    vector_each (view, &listing->pools) {
        if (text_equal(view->pool.name, change->name) && view->state != POOL_REMOVED)
            return change->verb == POOL_SET && view->settings.count ? &view->settings : NULL;
    }
    return change->verb == POOL_ADD ? &none : NULL;
}

static bool check(struct client *client, struct pool_change *change, struct arena *arena, struct error *err)
{
    const struct pool_listing *listing = client_call(client, MSG_LIST_POOLS, NULL, MSG_POOLS, arena, err);
    if (!listing)
        return false;
    const string_vector *present = settings_before(listing, change);
    bool affects_request = change->verb == POOL_ADD || pool_variables_affect_pilots(&change->settings);
    return !present || !affects_request || pilots_check(arena, change->name, present, &change->settings, err);
}

static bool make_change(const struct invocation *cmd, struct client *client, const struct request *request,
                        struct pool_change *change, struct error *err)
{
    size_t given = change->settings.count;
    change->settings = pool_settings_merge(cmd->arena, &(string_vector){ 0 },
                                           &change->settings); /* The check appends to this copy. */
    if ((given && !request->no_check && !check(client, change, cmd->arena, err)) ||
        !client_call(client, MSG_CHANGE_POOL, change, MSG_DONE, cmd->arena, err))
        return false;
    string_vector found = { .items = change->settings.items + given,
                            .count = change->settings.count - given };
    if (found.count)
        printf("Pool %s takes %s from the outer scheduler.\n", change->name,
               text_join(cmd->arena, &found, " "));
    return true;
}

int rota_pool(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Show or change the pools, which start nodes when jobs wait and stop them when they are idle. `add` "
        "takes the settings of a PoolName line, and `set` changes them. `logs` prints the logs of pilots. "
        "`pause` gives nodes back as their jobs end, `resume` undoes "
        "that and ends a back-off, and `reset` counts the spending from nothing.",
        OPTION_TABLE(options),
        "[status [NAME] | logs NAME [JOB|NODE] | add|set NAME KEY=VALUE... | remove|pause|resume|reset NAME]",
    };
    struct request request = { 0 };
    struct pool_change change;
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    const string_vector *words = &cmd->words;
    bool is_query = !words->count || text_list_has("status,list", words->items[0]);
    if (is_query && words->count > 2)
        return command_fail(cmd, VERB_MISUSED, "name one pool, or none for all");
    bool wants_logs = !is_query && text_equal(words->items[0], "logs");
    if (wants_logs && words->count != 2 && words->count != 3)
        return command_fail(cmd, VERB_MISUSED, "write: rota pool logs NAME [JOB|NODE]");
    if (!is_query && !wants_logs && !read_change(words, &change, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    const char *name = words->count > 1 ? words->items[1] : NULL;
    bool done = client && (is_query     ? show(client, name, request.json, cmd->arena, &err)
                           : wants_logs ? pilots_print_logs(cmd->arena, client_dir(client), name,
                                                            words->count > 2 ? words->items[2] : NULL, &err)
                                        : make_change(cmd, client, &request, &change, &err));
    return done ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

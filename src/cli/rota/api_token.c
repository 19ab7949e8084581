/* rota api-token: makes, lists and revokes the tokens that open the dashboard and the API. */
#include "base/duration.h"
#include "cli/common/show.h"
#include "cli/rota/rota.h"
#include "client/client.h"
#include "core/explain/format.h"
#include "os/clock.h"
#include "os/users.h"
#include "wire/api_tokens.h"

enum {
    DEFAULT_LIFE_S = 90 * 24 * 3600
};

struct request {
    struct api_token_request token;
    const char *revoke;
    bool list;
};

static bool set_lifetime(const struct option_call *call, struct error *err)
{
    return duration_parse(call->value, &((struct request *)call->target)->token.life_s, err);
}

static bool set_user(const struct option_call *call, struct error *err)
{
    uint32_t uid;
    if (!user_find(call->value, &uid))
        return error_set(err, ERR_INVALID, "there is no user \"%.40s\" on this machine", call->value);
    ((struct request *)call->target)->token.uid = maybe_of(uid);
    return true;
}

static const struct option_def options[] = {
    { .name = "label", .arg = "TEXT", OPTION_SETS(request, token.label), .help = "say what it is for" },
    { .name = "lifetime",
      .arg = "TIME",
      .apply = set_lifetime,
      .help = "how long it lasts: minutes, H:M:S or D-H; 90 days by default" },
    { .name = "user", .arg = "USER", .apply = set_user, .help = "as root, make it for this user" },
    { .name = "list", OPTION_SETS(request, list), .help = "list your tokens, or as an operator everyone's" },
    { .name = "revoke", .arg = "ID", OPTION_SETS(request, revoke), .help = "end a token at once" },
};

static bool list_tokens(struct client *client, struct arena *arena, struct error *err)
{
    const struct api_token_list *list =
        client_call(client, MSG_LIST_API_TOKENS, NULL, MSG_API_TOKENS, arena, err);
    if (!list)
        return false;
    printf("%-13s %-12s %-12s %-12s %s\n", "ID", "USER", "AGE", "LEFT", "LABEL");
    vector_each (token, &list->tokens) {
        show_line(stdout, "%-13s %-12s %-12s %-12s %s", token->id, user_name(arena, token->uid),
                  format_span(MAX(clock_wall_ms() - token->made_ms, 0)).text,
                  format_span(MAX(token->expires_ms - clock_wall_ms(), 0)).text, text_or(token->label, ""));
    }
    return true;
}

static bool carry_out(const struct request *request, struct arena *arena, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open(NULL, err);
    if (!client)
        return false;
    if (request->list)
        return list_tokens(client, arena, err);
    if (request->revoke)
        return client_call(client, MSG_REVOKE_API_TOKEN, &(struct api_token_name){ request->revoke },
                           MSG_DONE, arena, err);
    const struct api_token *token =
        client_call(client, MSG_MAKE_API_TOKEN, &request->token, MSG_API_TOKEN, arena, err);
    if (token)
        puts(token->secret);
    return token;
}

int rota_api_token(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Print a new token, which gives your rights to whoever shows it to `rota web`.", OPTION_TABLE(options)
    };
    struct request request = { .token.life_s = DEFAULT_LIFE_S };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    bool describes_new =
        request.token.label || request.token.uid.set || request.token.life_s != DEFAULT_LIFE_S;
    if (request.list + (request.revoke != NULL) + describes_new > 1)
        return command_fail(cmd, VERB_MISUSED, "make a token, or --list, or --revoke: one at a time");
    return carry_out(&request, cmd->arena, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

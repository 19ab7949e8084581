/* The verbs that manage which machines belong to the cluster: rota token, rota members and rota remove. */
#include "base/duration.h"
#include "base/text.h"
#include "cli/rota/rota.h"
#include "client/client.h"
#include "os/clock.h"
#include "os/users.h"
#include "wire/trust_messages.h"

enum {
    DEFAULT_TOKEN_LIFE_S = 3600,
};

struct request {
    const char *dir;
    struct token_request token;
    bool revoke, force;
};

static bool set_lifetime(const struct option_call *call, struct error *err)
{
    return duration_parse(call->value, &((struct request *)call->target)->token.life_s, err);
}

static bool set_trust(const struct option_call *call, struct error *err)
{
    enum trust *trust = &((struct request *)call->target)->token.terms.trust;
    for (*trust = TRUST_JOBS; *trust <= TRUST_ADMINS; ++*trust) {
        if (text_equal(call->value, trust_name(*trust)))
            return true;
    }
    return error_set(err, ERR_SYNTAX, "--trust takes jobs, users or admins, not \"%.40s\"", call->value);
}

static const struct option_def token_options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "lifetime",
      .arg = "TIME",
      .apply = set_lifetime,
      .help = "how long it lasts: minutes, H:M:S or D-H; an hour by default" },
    { .name = "once", OPTION_SETS(request, token.terms.single_use), .help = "let only one machine join" },
    { .name = "name", .arg = "NODE", OPTION_SETS(request, token.terms.node), .help = "only under this name" },
    { .name = "login", OPTION_SETS(request, token.terms.login_only), .help = "only as a login node" },
    { .name = "trust",
      .arg = "LEVEL",
      .apply = set_trust,
      .help = "whose commands its nodes may pass on: jobs, users or admins" },
    { .name = "address",
      .arg = "ADDRESS",
      OPTION_SETS(request, token.address),
      .help = "where the machine should dial, such as the end of a tunnel" },
    { .name = "revoke",
      OPTION_SETS(request, revoke),
      .help = "instead, void your tokens; an operator voids everyone's" },
};

static const struct option_def members_options[] = { ROTA_DIR_OPTION(dir) };

static const struct option_def remove_options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "force",
      OPTION_SETS(request, force),
      .help = "even while jobs run there; they are requeued when its lease has run out" },
};

int rota_token(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Print a token with which other machines can `rota join`. Keep it as you would a password. A token "
        "made by an ordinary user adds nodes that serve that user alone.",
        OPTION_TABLE(token_options),
    };
    struct request request = { .token.life_s = DEFAULT_TOKEN_LIFE_S };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    if (client && request.revoke && client_call(client, MSG_REVOKE_TOKENS, NULL, MSG_DONE, cmd->arena, &err))
        return 0;
    const struct token_reply *reply =
        client && !request.revoke
            ? client_call(client, MSG_MAKE_TOKEN, &request.token, MSG_TOKEN, cmd->arena, &err)
            : NULL;
    if (!reply)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    puts(reply->token);
    return 0;
}

static void print_member(struct arena *arena, const struct member *member)
{
    int64_t left_s = (member->expires_ms - clock_wall_ms()) / 1000;
    printf("%-16s %-8s %-7s %-10s %-10s %-13s %s\n", member->name, role_name(member->role),
           trust_name(member->trust), member->owner ? user_name(arena, member->owner->uid) : "everyone",
           member->connected             ? "yes"
           : member->awaits_confirmation ? "shut-out"
                                         : "no",
           left_s < 0 ? "expired" : duration_text(left_s).text, member->joined_from);
}

int rota_members(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "List the nodes that hold a certificate. Ordinary users see only their own.",
        OPTION_TABLE(members_options)
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    for (struct member_query query = { 0 };;) {
        const struct member_page *page =
            client ? client_call(client, MSG_LIST_MEMBERS, &query, MSG_MEMBER_PAGE, cmd->arena, &err) : NULL;
        if (!page)
            return command_fail(cmd, VERB_FAILED, "%s", err.text);
        if (!query.after)
            puts("NODE             ROLE     TRUST   SERVES     CONNECTED  CERTIFIED_FOR JOINED_FROM");
        vector_each (member, &page->members) {
            print_member(cmd->arena, member);
            query.after = member->name;
        }
        if (!page->more)
            return 0;
    }
}

int rota_remove(struct invocation *cmd)
{
    static const struct verb_usage usage = { "Take nodes out of the cluster, and revoke their certificates.",
                                             OPTION_TABLE(remove_options), "NODE..." };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (!cmd->words.count)
        return command_fail(cmd, VERB_MISUSED, "name the nodes to remove; `rota members` lists them");
    struct node_removal removal = { text_join(cmd->arena, &cmd->words, ","), request.force };
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    return client && client_call(client, MSG_REMOVE_NODES, &removal, MSG_DONE, cmd->arena, &err)
               ? 0
               : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

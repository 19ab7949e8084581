/* This file reads sacctmgr's options and operands, and sends a change to the controller. */
#include "cli/slurm/accounting/sacctmgr.h"

#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/slurm.h"

#include <unistd.h>

#define SETS(member) OPTION_SETS(sacctmgr, member)

static const struct option_def options[] = {
    { "immediate", 'i', SETS(immediate), .help = "make changes without asking" },
    { "readonly", 'r', SETS(readonly), .help = "refuse every change" },
    { "quiet", 'Q', SETS(quiet), .help = "do not describe changes" },
    { "associations", 's', SETS(with_associations), .help = "the same as the word WithAssoc" },
    { NULL, 'h', SETS(shared.help) },
};

struct verb {
    const char *name;
    size_t shortest;
    /* NULL for a verb that only shows things. */
    bool (*build_command)(struct draft *draft, struct error *err);
    const char *nothing;
};

static const struct verb verbs[] = {
    { "add", 2, sacctmgr_add, " Nothing new added." },
    { "create", 2, sacctmgr_add, " Nothing new added." },
    { "modify", 1, sacctmgr_modify, " Nothing modified" },
    { "update", 1, sacctmgr_modify, " Nothing modified" },
    { "delete", 3, sacctmgr_delete, " Nothing deleted" },
    { "remove", 3, sacctmgr_delete, " Nothing deleted" },
    { "show", 2 },
    { "list", 2 },
};

static bool read_command(struct sacctmgr *asked, const string_vector *words, struct error *err)
{
    static const struct {
        const char *name;
        size_t shortest;
    } subjects[] = { [SUBJECT_ACCOUNT] = { "accounts", 3 },         [SUBJECT_USER] = { "users", 1 },
                     [SUBJECT_ASSOCIATION] = { "associations", 2 }, [SUBJECT_QOS] = { "qos", 1 },
                     [SUBJECT_CLUSTER] = { "clusters", 2 },         [SUBJECT_TRES] = { "tres", 2 } };
    for (size_t i = 0; words->count && i < COUNT_OF(verbs); i++)
        asked->verb =
            term_abbreviates(words->items[0], verbs[i].name, verbs[i].shortest) ? &verbs[i] : asked->verb;
    if (!asked->verb)
        return error_set(
            err, ERR_SYNTAX,
            "invalid keyword: %.60s; give add, modify, delete or show, as in `sacctmgr show account`",
            words->count ? words->items[0] : "");
    for (size_t i = 0; words->count > 1 && i < COUNT_OF(subjects); i++) {
        asked->subject = (enum subject)i;
        if (term_abbreviates(words->items[1], subjects[i].name, subjects[i].shortest))
            return true;
    }
    return error_set(err, ERR_UNSUPPORTED,
                     "No valid entity in %s command; give account, user, association, qos, cluster or tres",
                     asked->verb->name);
}

static bool add_names(struct arena *arena, const char *text, string_vector *names)
{
    string_vector more = text_split(arena, text, ",");
    vector_each (name, &more)
        arena_push(arena, names, *name);
    return true;
}

static bool add_subjects(struct sacctmgr *asked, struct arena *arena, const char *text, struct error *err)
{
    if (asked->subject == SUBJECT_USER)
        return listing_parse_users(arena, text, &asked->uids, err);
    if (asked->subject == SUBJECT_CLUSTER) {
        asked->shared.clusters = text;
        return true;
    }
    return add_names(arena, text, asked->subject == SUBJECT_QOS ? &asked->qos : &asked->accounts);
}

static bool read_word(struct sacctmgr *asked, struct arena *arena, const char *word, struct error *err)
{
    bool shows = !asked->verb->build_command;
    if (shows && term_abbreviates(word, "WithAssociations", 5))
        asked->with_associations = true;
    else if (shows && text_equal_nocase(word, "Tree"))
        asked->tree = true;
    else if (shows && text_equal_nocase(word, "WOPLimits"))
        asked->own_limits = true;
    else if (!shows || !text_equal_nocase(word, "WithDeleted"))
        return add_subjects(asked, arena, word, err);
    return true;
}

static bool read_condition(struct sacctmgr *asked, struct arena *arena, const struct term *term,
                           struct error *err)
{
    if (!term->value)
        return read_word(asked, arena, term->key, err);
    if (term_abbreviates(term->key, "Names", 1))
        return add_subjects(asked, arena, term->value, err);
    if (term_abbreviates(term->key, "Accounts", 2) || text_equal_nocase(term->key, "Acct"))
        return add_names(arena, term->value, &asked->accounts);
    if (term_abbreviates(term->key, "Users", 1) && !text_equal_nocase(term->key, "UsageFactor"))
        return listing_parse_users(arena, term->value, &asked->uids, err);
    if (term_abbreviates(term->key, "Clusters", 1))
        asked->shared.clusters = term->value;
    else if (!asked->verb->build_command && term_abbreviates(term->key, "Format", 1))
        asked->format = term->value;
    else if (asked->verb->build_command == sacctmgr_add)
        arena_push(arena, &asked->settings, *term);
    else if (term_abbreviates(term->key, "Parents", 4))
        add_names(arena, term->value, &asked->parents);
    else if (asked->subject == SUBJECT_QOS && text_equal_nocase(term->key, "QOS"))
        add_names(arena, term->value, &asked->qos);
    else
        return error_set(
            err, ERR_UNSUPPORTED,
            "Unknown condition: %.60s; choose by Name, Account, User or Parent, and put settings after `set`",
            term->key);
    return true;
}

static bool prepare(void *target, struct arena *arena, const string_vector *words, struct error *err)
{
    struct sacctmgr *asked = target;
    if (!read_command(asked, words, err))
        return false;
    bool setting = false;
    for (size_t i = 2; i < words->count; i++) {
        struct term term = term_read(arena, words->items[i]);
        if (text_equal_nocase(words->items[i], "set") || text_equal_nocase(words->items[i], "where"))
            setting = text_equal_nocase(term.key, "set") && asked->verb->build_command == sacctmgr_modify;
        else if (setting && !term.value)
            return error_set(err, ERR_SYNTAX, "Unknown option: %.60s; write KEY=VALUE", term.key);
        else if (setting)
            arena_push(arena, &asked->settings, term);
        else if (!read_condition(asked, arena, &term, err))
            return false;
    }
    return !asked->readonly || !asked->verb->build_command ||
           error_set(err, ERR_PERMISSION, "Can't run this command in readonly mode; drop --readonly");
}

static bool allows(const string_vector *names, const char *name)
{
    return !names->count || (name && strings_contain(names, name));
}

bool sacctmgr_chooses(const struct sacctmgr *asked, const struct association_usage *assoc)
{
    const struct association *record = &assoc->association;
    bool has_user =
        !asked->uids.count || (record->uid.set && u32s_contain(&asked->uids, (uint32_t)record->uid.value));
    bool is_defined =
        !assoc->implied || (!maybe_or(record->uid, 0) && text_equal(record->account, ROOT_ACCOUNT));
    return is_defined && has_user && allows(&asked->accounts, record->account) &&
           allows(&asked->parents, record->parent);
}

bool sacctmgr_chooses_qos(const struct sacctmgr *asked, const struct qos *qos)
{
    return allows(&asked->qos, qos->name);
}

static bool confirm(struct error *err)
{
    char answer[16] = "";
    fputs("Would you like to commit changes? (N/y): ", stdout);
    fflush(stdout);
    bool answered = fgets(answer, sizeof answer, stdin);
    if (!answered || !isatty(STDIN_FILENO))
        putchar('\n');
    return *answer == 'y' || *answer == 'Y' ||
           error_set(err, ERR_INVALID, "Changes Discarded%s",
                     answered ? "" : "; -i makes them without asking");
}

static bool is_empty(const struct account_command *command)
{
    return !command->put.count && !command->drop.count && !command->reset.count && !command->put_qos.count &&
           !command->drop_qos.count && !command->reset_qos.count;
}

static bool change(struct draft *draft, struct client *client, struct error *err)
{
    const struct sacctmgr *asked = draft->asked;
    draft->command.revision = draft->listing->revision;
    if (!asked->verb->build_command(draft, err))
        return false;
    if (is_empty(&draft->command)) {
        puts(asked->verb->nothing);
        return error_set(err, ERR_NONE, "%s", "");
    }
    if (!asked->immediate) {
        table_flush(&draft->text);
        if (!confirm(err))
            return false;
    }
    if (!client_call(client, MSG_ACCOUNT_COMMAND, &draft->command, MSG_DONE, draft->view->arena, err))
        return false;
    if (!asked->quiet)
        table_flush(&draft->text);
    return true;
}

static bool act(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err)
{
    /* Scripts run several sacctmgr commands at once. A command whose listing has gone out of date is refused,
     * and tries again. */
    enum {
        MAX_TRIES = 50
    };
    bool done = false;
    for (int tries = 0; !done && tries < MAX_TRIES; tries++) {
        struct draft draft = { asked, sacct_style_fetch_accounts(client, view, err), view };
        if (!draft.listing || !listing_check_cluster(&asked->shared, view, err))
            return false;
        done = asked->verb->build_command ? change(&draft, client, err)
                                          : sacctmgr_show(asked, draft.listing, view, err);
        buffer_free(&draft.text);
        if (!done && (err->code != ERR_BUSY || !asked->immediate))
            break;
    }
    return done;
}

int sacctmgr_main(struct invocation *cmd)
{
    const struct option_table tables[] = { OPTION_TABLE(options), sacct_style_option_table };
    struct sacctmgr asked = { 0 };
    struct option_parser parser = { tables, COUNT_OF(tables), &asked, cmd->arena };
    struct error err;
    if (!options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, 1, "%s", err.text);
    if (asked.shared.help ||
        (parser.operands.count == 1 && text_equal_nocase(parser.operands.items[0], "help")))
        return command_help(
            cmd, "[OPTION]... add|modify|delete|show ENTITY [NAME] [KEY=VALUE]... [set KEY=VALUE...]",
            "Show or change accounts, their users, and QOS. ENTITY is account, user, association, qos, "
            "cluster or tres.",
            &parser);
    if (asked.shared.version)
        return slurm_print_version();
    if (!prepare(&asked, cmd->arena, &parser.operands, &err))
        return command_fail(cmd, 1, "%s", err.text);
    command_advise_all(cmd, &parser.warnings);
    AUTO_VIEW struct view view = view_make(cmd->arena, 0);
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    if (client && act(&asked, client, &view, &err))
        return 0;
    return err.code == ERR_NONE ? 1 : command_fail(cmd, 1, "%s", err.text);
}

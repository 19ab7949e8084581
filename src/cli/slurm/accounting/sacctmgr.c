/* This file reads sacctmgr's options and operands, and sends a change to the controller. */
#include "cli/slurm/accounting/sacctmgr.h"

#include "cli/common/directive_line.h"
#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/accounting/sacctmgr_audit.h"
#include "cli/slurm/accounting/sacctmgr_file.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/slurm.h"

#include <string.h>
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
    bool (*run)(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err);
    /* These two are for the verbs that change what their words name. */
    bool (*build_command)(struct draft *draft, struct error *err);
    const char *nothing;
};

static bool build_from_words(struct draft *draft, const void *context, struct error *err)
{
    (void)context;
    return draft->asked->verb->build_command(draft, err);
}

static bool change(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err)
{
    return sacctmgr_change(asked, build_from_words, NULL, client, view, err);
}

static bool show(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err)
{
    if (asked->subject == SUBJECT_CONFIGURATION)
        return sacctmgr_show_configuration(client, view, err);
    if (asked->subject == SUBJECT_TRES)
        return sacctmgr_show_tres(asked, client, view, err);
    const struct account_listing *listing = sacct_style_fetch_accounts(client, view, err);
    return listing && listing_check_cluster(&asked->shared, view, err) &&
           sacctmgr_show(asked, listing, view, err);
}

static const struct verb verbs[] = {
    { "add", 2, change, sacctmgr_add, " Nothing new added." },
    { "create", 2, change, sacctmgr_add, " Nothing new added." },
    { "modify", 1, change, sacctmgr_modify, " Nothing modified" },
    { "update", 1, change, sacctmgr_modify, " Nothing modified" },
    { "delete", 3, change, sacctmgr_delete, " Nothing deleted" },
    { "remove", 3, change, sacctmgr_delete, " Nothing deleted" },
    { "show", 2, show },
    { "list", 2, show },
    { "dump", 3, sacctmgr_dump },
    { "load", 2, sacctmgr_load },
};

static bool read_verb(struct sacctmgr *asked, const char *word, struct error *err)
{
    for (asked->verb = verbs; asked->verb < verbs + COUNT_OF(verbs); asked->verb++) {
        if (term_abbreviates(word, asked->verb->name, asked->verb->shortest))
            return true;
    }
    return error_set(
        err, ERR_SYNTAX,
        "invalid keyword: %.60s; give add, modify, delete, show, dump or load, as in `sacctmgr show account`",
        word);
}

static bool read_subject(struct sacctmgr *asked, const char *word, struct error *err)
{
    static const struct {
        const char *name;
        size_t shortest;
        enum subject subject;
    } subjects[] = { { "accounts", 2, SUBJECT_ACCOUNT },
                     { "acct", 4, SUBJECT_ACCOUNT },
                     { "users", 1, SUBJECT_USER },
                     { "associations", 2, SUBJECT_ASSOCIATION },
                     { "qos", 1, SUBJECT_QOS },
                     { "clusters", 2, SUBJECT_CLUSTER },
                     { "tres", 2, SUBJECT_TRES },
                     { "coordinators", 3, SUBJECT_COORDINATOR },
                     { "configuration", 3, SUBJECT_CONFIGURATION } };
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        asked->subject = subjects[i].subject;
        if (term_abbreviates(word, subjects[i].name, subjects[i].shortest) &&
            (asked->subject != SUBJECT_COORDINATOR || asked->verb->run == change))
            return true;
    }
    return error_set(err, ERR_UNSUPPORTED,
                     "No valid entity in %s command; give account, user, association, qos, cluster, %s",
                     asked->verb->name, asked->verb->run == change ? "or coordinator" : "tres or config");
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
    if (asked->subject == SUBJECT_USER || asked->subject == SUBJECT_COORDINATOR)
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
    else if (shows && term_abbreviates(word, "WithCoordinators", 5))
        asked->with_coordinators = true;
    else if (shows && term_abbreviates(word, "OnlyDefaults", 5))
        asked->only_defaults = true;
    else if (shows && text_equal_nocase(word, "Tree"))
        asked->tree = true;
    else if (shows && term_abbreviates(word, "WOPLimits", 4))
        asked->own_limits = true;
    else if (!shows || !term_abbreviates(word, "WithDeleted", 5))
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
    if (term_abbreviates(term->key, "Partitions", 4)) {
        /* An empty value chooses the associations that hold for every partition. */
        if (!*term->value)
            arena_push(arena, &asked->partitions, "");
        return add_names(arena, term->value, &asked->partitions);
    }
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
        return error_set(err, ERR_UNSUPPORTED,
                         "Unknown condition: %.60s; choose by Name, Account, User, Partition or Parent, and "
                         "put settings after `set`",
                         term->key);
    return true;
}

/* The bare word of dump names the cluster, and that of load names the file. */
static bool read_file_words(struct sacctmgr *asked, struct arena *arena, const string_vector *words,
                            struct error *err)
{
    bool loads = asked->verb->run == sacctmgr_load;
    for (size_t i = 1; i < words->count; i++) {
        struct term term = term_read(arena, words->items[i]);
        if (!term.value && loads && text_equal_nocase(term.key, "clean"))
            asked->clean = true;
        else if (!term.value)
            *(loads ? &asked->file : &asked->shared.clusters) = term.key;
        else if (term_abbreviates(term.key, "File", 1))
            asked->file = term.value;
        else if (term_abbreviates(term.key, "Cluster", 1))
            asked->shared.clusters = term.value;
        else
            return error_set(err, ERR_SYNTAX, "Unknown option: %.60s; give File=PATH or Cluster=NAME",
                             term.key);
    }
    return true;
}

static bool prepare(struct sacctmgr *asked, struct arena *arena, const string_vector *words,
                    struct error *err)
{
    if (!read_verb(asked, words->items[0], err))
        return false;
    if (asked->readonly && (asked->verb->run == change || asked->verb->run == sacctmgr_load))
        return error_set(err, ERR_PERMISSION, "Can't run this command in readonly mode; drop --readonly");
    if (asked->verb->run == sacctmgr_dump || asked->verb->run == sacctmgr_load)
        return read_file_words(asked, arena, words, err);
    if (!read_subject(asked, words->count > 1 ? words->items[1] : "", err))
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
    /* Once an account's users are named, the change is to their associations. */
    if (asked->verb->build_command == sacctmgr_modify && asked->subject == SUBJECT_ACCOUNT &&
        asked->uids.count)
        asked->subject = SUBJECT_USER;
    return true;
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
           allows(&asked->parents, record->parent) &&
           allows(&asked->partitions, text_or(record->partition, "")) &&
           (!asked->only_defaults || record->is_default);
}

bool sacctmgr_chooses_qos(const struct sacctmgr *asked, const struct qos *qos)
{
    return allows(&asked->qos, qos->name);
}

static bool confirm(struct error *err)
{
    AUTO_FREE char *answer = NULL;
    size_t capacity = 0;
    fputs("Would you like to commit changes? (N/y): ", stdout);
    fflush(stdout);
    bool answered = getline(&answer, &capacity, stdin) > 0;
    if (!answered || !isatty(STDIN_FILENO))
        putchar('\n');
    return (answered && (*answer == 'y' || *answer == 'Y')) ||
           error_set(err, ERR_INVALID, "Changes Discarded%s",
                     answered ? "" : "; -i makes them without asking");
}

static bool is_empty(const struct account_command *command)
{
    return !command->put.count && !command->drop.count && !command->reset.count && !command->put_qos.count &&
           !command->drop_qos.count && !command->reset_qos.count;
}

static bool send_draft(struct draft *draft, struct client *client, struct error *err)
{
    const struct sacctmgr *asked = draft->asked;
    if (is_empty(&draft->command) && !draft->may_be_empty) {
        puts(asked->verb->nothing);
        return error_set(err, ERR_NONE, "%s", "");
    }
    if (!asked->immediate && !is_empty(&draft->command)) {
        table_flush(&draft->text);
        if (!confirm(err))
            return false;
    }
    draft->command.revision = draft->listing->revision;
    if (!is_empty(&draft->command) &&
        !client_call(client, MSG_ACCOUNT_COMMAND, &draft->command, MSG_DONE, draft->view->arena, err))
        return false;
    if (!asked->quiet)
        table_flush(&draft->text);
    return true;
}

bool sacctmgr_change(const struct sacctmgr *asked,
                     bool (*build)(struct draft *, const void *, struct error *), const void *context,
                     struct client *client, struct view *view, struct error *err)
{
    /* Scripts run several sacctmgr commands at once. */
    enum {
        MAX_TRIES = 50
    };
    bool done = false;
    for (int tries = 0; !done && tries < MAX_TRIES; tries++) {
        struct draft draft = { asked, sacct_style_fetch_accounts(client, view, err), view };
        if (!draft.listing || !listing_check_cluster(&asked->shared, view, err))
            return false;
        done = build(&draft, context, err) && send_draft(&draft, client, err);
        buffer_free(&draft.text);
        if (!done && (err->code != ERR_BUSY || !asked->immediate))
            break;
    }
    return done;
}

/* `asked` has only the options so far. Returns the exit status. */
static int run_words(struct invocation *cmd, struct sacctmgr asked, const string_vector *words)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    if (sacctmgr_audit_is_asked(words))
        return sacctmgr_audit_show(&asked.shared, words, &err) ? 0 : command_fail(cmd, 1, "%s", err.text);
    if (!prepare(&asked, &arena, words, &err))
        return command_fail(cmd, 1, "%s", err.text);
    AUTO_VIEW struct view view = view_make(&arena, 0);
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    string_vector warnings = { 0 };
    asked.shared.warnings = &warnings;
    if (client && asked.verb->run(&asked, client, &view, &err)) {
        listing_print_warnings(cmd, &asked.shared, &warnings);
        return 0;
    }
    return err.code == ERR_NONE ? 1 : command_fail(cmd, 1, "%s", err.text);
}

/* Runs a command from each line of the input. The status is 1 if any of them failed. */
static int run_input(struct invocation *cmd, const struct sacctmgr *asked)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    for (;;) {
        if (isatty(STDIN_FILENO))
            fputs("sacctmgr: ", stdout);
        fflush(stdout);
        if (getline(&line, &capacity, stdin) < 0)
            return status;
        AUTO_ARENA struct arena arena = { 0 };
        line[strcspn(line, "\r\n")] = '\0';
        const char *text = text_or(text_after(line, "\xEF\xBB\xBF"), line);
        text += strspn(text, DIRECTIVE_BLANKS);
        string_vector words = directive_words(&arena, text);
        if (!words.count && *text && *text != '#')
            status = command_fail(cmd, 1, "a quote is left open in \"%.60s\"; close it", text);
        else if (words.count &&
                 (text_equal_nocase(words.items[0], "exit") || text_equal_nocase(words.items[0], "quit")))
            return status;
        else if (words.count)
            status |= run_words(cmd, *asked, &words);
    }
}

static int print_help(const struct invocation *cmd, const struct option_parser *parser)
{
    command_help(
        cmd, "[OPTION]... add|modify|delete|show ENTITY [NAME] [KEY=VALUE]... [set KEY=VALUE...]",
        "Show or change accounts, their users, and QOS. ENTITY is account, user, association, qos,\n"
        "coordinator, cluster, tres, config, event or transactions.\n`dump [File=PATH]` writes them all "
        "to a file, and\n"
        "`load PATH [clean]` reads one. With no command, commands are read from the input.",
        parser);
    format_print_support(&sacctmgr_fields);
    format_print_support(&sacctmgr_event_fields);
    format_print_support(&sacctmgr_transaction_fields);
    return 0;
}

int sacctmgr_main(struct invocation *cmd)
{
    const struct option_table tables[] = { OPTION_TABLE(options), sacct_style_option_table };
    struct sacctmgr asked = { 0 };
    struct option_parser parser = { tables, COUNT_OF(tables), &asked, cmd->arena };
    struct error err;
    input_variables_add(&parser, "sacctmgr");
    if (!options_read_environment(&parser, &err) || !options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, 1, "%s", err.text);
    if (asked.shared.help ||
        (parser.operands.count == 1 && text_equal_nocase(parser.operands.items[0], "help")))
        return print_help(cmd, &parser);
    if (asked.shared.version)
        return slurm_print_version();
    listing_introduce(cmd, &parser, NULL);
    return parser.operands.count ? run_words(cmd, asked, &parser.operands) : run_input(cmd, &asked);
}

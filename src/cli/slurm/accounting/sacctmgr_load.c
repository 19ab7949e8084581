/* This file implements `sacctmgr load`. A line changes only the settings that it names, so loading a file
 * twice gives the same result as loading it once. */
#include "cli/slurm/accounting/sacctmgr_file.h"

#include "base/size.h"
#include "os/text_file.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

/* An association that exists, or that the file names. */
struct loaded {
    struct association record;
    const struct association *earlier; /* NULL if the association is new. */
    bool is_named;
};

struct coordinator {
    uint32_t uid;
    const char *account;
};

struct load {
    struct draft *draft;
    struct arena *arena;
    bool is_lenient;
    string_vector *notes;
    size_t line_number, entries;
    const char *parent;
    struct map by_key;
    VECTOR(struct loaded *) all;
    struct map default_accounts; /* Maps a uid to the name of the user's default account. */
    VECTOR(struct coordinator) coordinators;
};

struct line {
    const char *kind, *name;
    VECTOR(struct term) terms;
};

/* A bare value may itself hold colons, as in gres/gpu:a100=2 and 4:00:00. */
static bool ends_bare_value(const char *start, const char *at)
{
    const char *item = at;
    while (item > start && item[-1] != ',')
        item--;
    bool follows_gres = text_after_nocase(item, "gres/") && !memchr(item, '=', (size_t)(at - item));
    return *at == ':' && !follows_gres && !isdigit((unsigned char)at[1]);
}

/* Reads up to the colon before the next setting, and moves past it. Returns NULL if a quote is left open. */
static const char *read_value(struct arena *arena, const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, BLANKS), *end = start;
    bool is_quoted = *start == '\'' || *start == '"';
    if (is_quoted) {
        do
            end = strchr(end + 1, *start);
        while (end && !strchr(":", end[1 + strspn(end + 1, BLANKS)]));
        if (!end)
            return NULL;
        *cursor = end + 1 + strspn(end + 1, BLANKS);
    } else {
        while (*end && !(*end == ':' && ends_bare_value(start, end)))
            end++;
        for (*cursor = end; end > start && strchr(BLANKS, end[-1]);)
            end--;
    }
    *cursor += **cursor == ':';
    return arena_copy(arena, start + is_quoted, (size_t)(end - start) - is_quoted);
}

static bool parse_line(struct arena *arena, const char *text, struct line *line, struct error *err)
{
    size_t length = strcspn(text, BLANKS "-");
    const char *cursor = text + length + strspn(text + length, BLANKS);
    line->kind = arena_copy(arena, text, length);
    if (*cursor++ != '-' || !(line->name = read_value(arena, &cursor)) || !*line->name)
        return error_set(err, ERR_SYNTAX, "cannot read \"%.60s\"; write KIND - 'NAME':KEY=VALUE", text);
    while (*(cursor += strspn(cursor, BLANKS))) {
        length = strcspn(cursor, "=:");
        if (cursor[length] != '=')
            return error_set(err, ERR_SYNTAX, "cannot read \"%.60s\"; write KEY=VALUE", cursor);
        struct term term = term_read(arena, arena_copy(arena, cursor, length + 1));
        cursor += length + 1;
        if (!(term.value = read_value(arena, &cursor)))
            return error_set(err, ERR_SYNTAX, "the quote after %.60s= is left open; close it", term.key);
        arena_push(arena, &line->terms, term);
    }
    return true;
}

/* Always returns true. */
static bool note(struct load *load, const struct line *line, const char *why)
{
    arena_push(load->arena, load->notes, arena_printf(load->arena, "%s %s: %s", line->kind, line->name, why));
    return true;
}

static struct loaded *find(struct load *load, const struct association *record, bool adds)
{
    AUTO_FREE char *key = xasprintf("%" PRId64 " %zu %s %s", maybe_or(record->uid, -1),
                                    strlen(record->account), record->account, text_or(record->partition, ""));
    struct loaded *loaded = map_get_text(&load->by_key, key);
    if (!loaded && adds) {
        loaded = arena_copy(load->arena, &(struct loaded){ *record }, sizeof *loaded);
        map_put_text(&load->by_key, key, loaded);
        arena_push(load->arena, &load->all, loaded);
    }
    return loaded;
}

static struct loaded *find_account(struct load *load, const char *name)
{
    return name ? find(load, &(struct association){ name }, false) : NULL;
}

/* Returns the record that a line is to change. With `clean`, that starts from `blank` even if it exists. */
static struct association *name_record(struct load *load, const struct association *blank)
{
    struct loaded *loaded = find(load, blank, true);
    if (load->draft->asked->clean && !loaded->is_named)
        loaded->record = *blank;
    loaded->is_named = true;
    return &loaded->record;
}

static const char *inherited_qos(struct load *load, const struct association *record)
{
    const struct loaded *above = find_account(load, record->uid.set ? record->account : record->parent);
    /* The file may have a loop of parents, which only the controller refuses. */
    for (size_t steps = 0; above && !above->record.qos && steps < load->all.count; steps++)
        above = find_account(load, above->record.parent);
    return above ? above->record.qos : NULL;
}

/* A list of resources is applied an item at a time, so that one unknown resource loses none of the others. */
static bool apply(struct load *load, const struct line *line, struct term term, struct association *record,
                  struct qos *qos, struct error *err)
{
    string_vector values = strcasestr(term.key, "TRES") ? text_split(load->arena, term.value, ",")
                                                        : (string_vector){ &(const char *){ term.value }, 1 };
    bool limits_nothing = term_abbreviates(term.key, "AdminLevel", 2) || strcasestr(term.key, "WCKey") ||
                          text_equal_nocase(term.key, "Comment") ||
                          text_equal_nocase(term.key, "Classification");
    vector_each (value, &values) {
        term.value = *value;
        if (qos ? setting_apply_to_qos(load->arena, &term, qos, err)
                : setting_apply(load->arena, &term, inherited_qos(load, record), record, err))
            continue;
        if (!load->is_lenient && !limits_nothing)
            return false;
        note(load, line,
             text_after(err->text, "Unknown option")
                 ? arena_printf(load->arena, "rota has no %s, so %s was left out", term.key, term.value)
                 : err->text);
    }
    return true;
}

static bool load_qos(struct load *load, const struct line *line, struct error *err)
{
    qos_vector *put = &load->draft->command.put_qos;
    struct qos qos = { line->name, line->name };
    vector_each (present, &load->draft->listing->qos)
        qos = text_equal(present->name, line->name) && !load->draft->asked->clean ? *present : qos;
    vector_each (term, &line->terms) {
        if (!apply(load, line, *term, NULL, &qos, err))
            return false;
    }
    arena_push(load->arena, put, qos);
    return true;
}

static bool load_cluster(struct load *load, const struct line *line, struct error *err)
{
    const struct association *present = &load->draft->listing->associations.items->association;
    const struct association blank = { ROOT_ACCOUNT, .description = present->description,
                                       .organization = present->organization, .shares = 1 };
    struct association *root = name_record(load, &blank);
    vector_each (term, &line->terms) {
        /* Slurm writes this on every cluster's line, and as a list it would close every other QOS. */
        bool is_usual =
            text_equal_nocase(term->key, "QOS") && text_equal(term->value, DEFAULT_QOS) && !root->qos;
        if (!is_usual && !apply(load, line, *term, root, NULL, err))
            return false;
    }
    return true;
}

static bool load_account(struct load *load, const struct line *line, struct error *err)
{
    if (text_equal(line->name, ROOT_ACCOUNT))
        return load_cluster(load, line, err);
    if (!policy_name_check("an account", line->name, err))
        return false;
    const struct association blank = { line->name, .description = line->name, .shares = 1,
                                       .organization = text_equal(load->parent, ROOT_ACCOUNT)
                                                           ? line->name
                                                           : load->parent };
    struct association *record = name_record(load, &blank);
    record->parent = load->parent;
    vector_each (term, &line->terms) {
        if (!apply(load, line, *term, record, NULL, err))
            return false;
    }
    return true;
}

static bool load_user(struct load *load, const struct line *line, struct error *err)
{
    u32_vector uids = { 0 };
    if (!listing_parse_users(load->arena, line->name, &uids, err) || uids.count != 1)
        return note(load, line, "this host has no such login, so the user was left out");
    uint32_t uid = uids.items[0];
    struct association blank = { load->parent, maybe_of(uid), .shares = 1 };
    vector_each (term, &line->terms) {
        if (term_abbreviates(term->key, "Partition", 4) && *term->value)
            blank.partition = term->value;
    }
    struct association *record = name_record(load, &blank);
    if (uid && !map_get_id(&load->default_accounts, uid))
        map_put_id(&load->default_accounts, uid, arena_strdup(load->arena, load->parent));
    vector_each (term, &line->terms) {
        if (term_abbreviates(term->key, "DefaultAccount", 8)) {
            map_put_id(&load->default_accounts, uid, arena_strdup(load->arena, term->value));
        } else if (term_abbreviates(term->key, "Coordinator", 3)) {
            string_vector accounts = text_split(load->arena, term->value, ",");
            vector_each (account, &accounts)
                arena_push(load->arena, &load->coordinators, { uid, *account });
        } else if (!term_abbreviates(term->key, "Partition", 4) &&
                   !apply(load, line, *term, record, NULL, err)) {
            return false;
        }
    }
    return true;
}

static bool load_line(struct load *load, const char *text, struct error *err)
{
    struct line line = { 0 };
    text += strspn(text, BLANKS);
    if (!*text || *text == '#')
        return true;
    load->entries++;
    if (!parse_line(load->arena, text, &line, err))
        return false;
    if (text_equal_nocase(line.kind, "QOS"))
        return load_qos(load, &line, err);
    if (text_equal_nocase(line.kind, "Account") || text_equal_nocase(line.kind, "Project"))
        return load_account(load, &line, err);
    if (text_equal_nocase(line.kind, "User"))
        return load_user(load, &line, err);
    if (text_equal_nocase(line.kind, "Parent")) {
        load->parent = line.name;
        const struct loaded *parent = find_account(load, line.name);
        return parent || error_set(err, ERR_ACCOUNT,
                                   "there is no account \"%.60s\"; put its Account line first", line.name);
    }
    if (!text_equal_nocase(line.kind, "Cluster") && !text_equal_nocase(line.kind, "Machine"))
        return error_set(err, ERR_SYNTAX,
                         "a line cannot start with \"%.40s\"; write QOS, Cluster, Parent, Account or User",
                         line.kind);
    const struct sacctmgr *asked = load->draft->asked;
    const char *here = load->draft->listing->cluster_name;
    if (asked->file && !asked->shared.clusters && !text_equal_nocase(line.name, here))
        return error_set(err, ERR_INVALID, "the file is for cluster %.60s; add Cluster=%s to load it here",
                         line.name, here);
    return load_cluster(load, &line, err);
}

static bool is_kept(const struct load *load, const struct loaded *loaded)
{
    return loaded->is_named || !load->draft->asked->clean || loaded == load->all.items[0];
}

/* Defaults and coordinators may name accounts that the file defines further down. */
static bool settle_references(struct load *load, struct error *err)
{
    vector_each (coordinator, &load->coordinators) {
        struct loaded *account = find_account(load, coordinator->account);
        if (!account)
            return error_set(err, ERR_ACCOUNT,
                             "user %s is to coordinate \"%.60s\", which is no account; add its line",
                             view_user_name(load->draft->view, coordinator->uid), coordinator->account);
        account->record.coordinators =
            coordinators_with(load->arena, &account->record.coordinators, coordinator->uid);
    }
    vector_each (each, &load->all) {
        struct association *record = &(*each)->record;
        const char *usual =
            record->uid.set ? map_get_id(&load->default_accounts, (uint64_t)record->uid.value) : NULL;
        if (usual)
            record->is_default = text_equal(record->account, usual);
    }
    return true;
}

static bool differs(const struct record_type *type, const void *one, const void *other)
{
    AUTO_BUFFER struct buffer left = { 0 };
    AUTO_BUFFER struct buffer right = { 0 };
    record_fingerprint(type, one, &left);
    record_fingerprint(type, other, &right);
    return left.size != right.size || memcmp(left.data, right.data, left.size) != 0;
}

static void describe(struct draft *draft, const char *verb, const struct association *record)
{
    buffer_printf(&draft->text, " %s ", verb);
    if (record->uid.set)
        buffer_printf(&draft->text, "user %s in ", view_user_name(draft->view, (uint32_t)record->uid.value));
    buffer_printf(&draft->text, "account %s%s%s\n", record->account, record->partition ? ", partition " : "",
                  text_or(record->partition, ""));
}

static void collect_changes(struct load *load)
{
    struct draft *draft = load->draft;
    qos_vector named = draft->command.put_qos;
    draft->command.put_qos = (qos_vector){ 0 };
    vector_each (qos, &named) {
        const struct qos *earlier = NULL;
        vector_each (present, &draft->listing->qos)
            earlier = text_equal(present->name, qos->name) ? present : earlier;
        if (earlier && !differs(&qos_type, earlier, qos))
            continue;
        arena_push(load->arena, &draft->command.put_qos, *qos);
        buffer_printf(&draft->text, " %s QOS %s\n", earlier ? "Changing" : "Adding", qos->name);
    }
    vector_each (each, &load->all) {
        const struct loaded *loaded = *each;
        if (!is_kept(load, loaded)) {
            arena_push(load->arena, &draft->command.drop, loaded->record);
            describe(draft, "Deleting", &loaded->record);
        } else if (!loaded->earlier || differs(&association_type, loaded->earlier, &loaded->record)) {
            arena_push(load->arena, &draft->command.put, loaded->record);
            describe(draft, loaded->earlier ? "Changing" : "Adding", &loaded->record);
        }
    }
}

static void take_listing(struct load *load)
{
    vector_each (assoc, &load->draft->listing->associations) {
        const struct association *record = &assoc->association;
        if (assoc->implied && record->uid.set)
            continue;
        find(load, record, true)->earlier = record;
        if (record->is_default && !load->draft->asked->clean)
            map_put_id(&load->default_accounts, (uint64_t)record->uid.value,
                       arena_strdup(load->arena, record->account));
    }
}

bool sacctmgr_read_text(struct draft *draft, const char *text, bool is_lenient, string_vector *notes,
                        struct error *err)
{
    struct load load = { draft, draft->view->arena, is_lenient, notes, .parent = ROOT_ACCOUNT };
    take_listing(&load);
    bool read = true;
    while (read && *text) {
        size_t length = strcspn(text, "\n");
        load.line_number++;
        read = load_line(&load, arena_copy(load.arena, text, length), err) ||
               error_wrap(err, "line %zu", load.line_number);
        text += length + (text[length] != '\0');
    }
    /* An empty file is what a failed dump leaves, and with `clean` it would delete every account. */
    read = read &&
           (load.entries || error_set(err, ERR_INVALID, "there is nothing to load; dump the file again"));
    read = read && settle_references(&load, err);
    if (read)
        collect_changes(&load);
    map_free(&load.by_key, NULL);
    map_free(&load.default_accounts, NULL);
    return read;
}

struct load_request {
    const char *text;
    bool is_lenient, dry_run;
    string_vector *notes;
    size_t earlier_notes;
};

static bool build(struct draft *draft, const void *context, struct error *err)
{
    const struct load_request *request = context;
    request->notes->count = request->earlier_notes;
    draft->may_be_empty = true;
    if (!sacctmgr_read_text(draft, request->text, request->is_lenient, request->notes, err))
        return draft->asked->file && error_wrap(err, "%.200s", draft->asked->file);
    if (request->dry_run)
        draft->command = (struct account_command){ 0 };
    if (!draft->text.size)
        buffer_add(&draft->text, " Nothing new added.\n");
    return true;
}

bool sacctmgr_load_text(struct client *client, struct view *view, const char *text, bool dry_run,
                        string_vector *skipped, struct error *err)
{
    string_vector unheard = { 0 }, *notes = skipped ? skipped : &unheard;
    return sacctmgr_change(&(struct sacctmgr){ .immediate = true, .quiet = true }, build,
                           &(struct load_request){ text, skipped, dry_run, notes, notes->count }, client,
                           view, err);
}

bool sacctmgr_load(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    string_vector notes = { 0 };
    if (!asked->file)
        return error_set(err, ERR_INVALID, "No filename given; add File=PATH");
    if (!text_file_read(asked->file, 64 * MIB, &text, err) ||
        !sacctmgr_change(asked, build, &(struct load_request){ buffer_text(&text), .notes = &notes }, client,
                         view, err))
        return false;
    AUTO_BUFFER struct buffer out = { 0 };
    vector_each (each, &notes) {
        buffer_add(&out, "sacctmgr: warning: ");
        text_append_printable(&out, *each);
        buffer_add(&out, "\n");
    }
    fputs(buffer_text(&out), stderr);
    return true;
}

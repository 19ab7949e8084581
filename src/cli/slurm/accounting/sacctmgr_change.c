/* This file builds the command that `sacctmgr add`, `modify` or `delete` sends to the controller. */
#include "cli/slurm/accounting/sacctmgr.h"

static const struct maybe no_user;

static bool is_default_account(const struct term *term)
{
    return term_abbreviates(term->key, "DefaultAccount", 8);
}

static const char *default_account(const struct draft *draft)
{
    const char *name = NULL;
    vector_each (term, &draft->asked->settings)
        name = is_default_account(term) ? term->value : name;
    return name;
}

/* Returns whether the term's key is RawUsage. If so, *reset becomes true for the value 0. For any other
 * value, *reset becomes false and `err` is filled. */
static bool read_reset(const struct term *term, bool *reset, struct error *err)
{
    if (!term_abbreviates(term->key, "RawUsage", 4))
        return false;
    *reset = text_equal(term->value, "0") ||
             error_set(err, ERR_INVALID, "usage can only be reset; write RawUsage=0");
    return true;
}

static bool put_association(struct draft *draft, struct association association,
                            const struct association_usage *like, struct error *err)
{
    struct arena *arena = draft->view->arena;
    const char *inherited_qos = like ? sacctmgr_qos_of(draft->listing, like) : NULL;
    bool reset = false;
    vector_each (term, &draft->asked->settings) {
        if (association.uid.set && is_default_account(term))
            continue;
        if (!(read_reset(term, &reset, err) ? reset
                                            : setting_apply(arena, term, inherited_qos, &association, err)))
            return false;
    }
    arena_push(arena, &draft->command.put, association);
    if (reset)
        arena_push(arena, &draft->command.reset, association);
    return true;
}

static bool put_qos(struct draft *draft, struct qos qos, struct error *err)
{
    struct arena *arena = draft->view->arena;
    bool reset = false;
    vector_each (term, &draft->asked->settings) {
        if (!(read_reset(term, &reset, err) ? reset : setting_apply_to_qos(arena, term, &qos, err)))
            return false;
    }
    arena_push(arena, &draft->command.put_qos, qos);
    if (reset)
        arena_push(arena, &draft->command.reset_qos, qos.name);
    buffer_printf(&draft->text, "  %s\n", qos.name);
    return true;
}

static void describe_settings(struct draft *draft, const char *title)
{
    if (draft->asked->settings.count)
        buffer_add(&draft->text, title);
    vector_each (term, &draft->asked->settings)
        buffer_printf(&draft->text, "  %-13s = %s\n", term->key, term->value);
}

static const char *name_of(struct draft *draft, const struct association *association)
{
    return view_user_name(draft->view, (uint32_t)association->uid.value);
}

/* Ends a line about an association. */
static void describe_partition(struct draft *draft, const struct association *member)
{
    buffer_printf(&draft->text, "%s%s\n", member->partition ? " P = " : "", text_or(member->partition, ""));
}

static void describe_member(struct draft *draft, const struct association *member)
{
    buffer_printf(&draft->text, "  C = %-10s A = %-20s U = %-9s", draft->listing->cluster_name,
                  member->account, name_of(draft, member));
    describe_partition(draft, member);
}

static bool add_accounts(struct draft *draft, struct error *err)
{
    const struct association_usage *root = draft->listing->associations.items;
    buffer_add(&draft->text, " Adding Account(s)\n");
    vector_each (name, &draft->asked->accounts) {
        if (association_usage_find(draft->listing, *name, no_user))
            continue;
        if (!put_association(
                draft,
                (struct association){ *name, .parent = ROOT_ACCOUNT, .description = *name, .shares = 1 },
                root, err))
            return false;
        struct association *added = &draft->command.put.items[draft->command.put.count - 1];
        added->organization =
            text_or(added->organization, text_equal(added->parent, ROOT_ACCOUNT) ? *name : added->parent);
        buffer_printf(&draft->text, "  %s\n", *name);
    }
    buffer_add(&draft->text, " Associations\n");
    vector_each (added, &draft->command.put)
        buffer_printf(&draft->text, "  A = %-10s C = %-10s\n", added->account, draft->listing->cluster_name);
    describe_settings(draft, " Settings\n");
    return true;
}

static const struct association *default_of(const struct draft *draft, uint32_t uid)
{
    vector_each (assoc, &draft->listing->associations) {
        if (assoc->association.is_default && assoc->association.uid.value == uid)
            return &assoc->association;
    }
    return NULL;
}

struct association *draft_put(struct draft *draft, const struct association *record)
{
    vector_each (put, &draft->command.put) {
        if (association_is_same(put, record))
            return put;
    }
    arena_push(draft->view->arena, &draft->command.put, *record);
    return &draft->command.put.items[draft->command.put.count - 1];
}

static bool set_default(struct draft *draft, uint32_t uid, const char *account, struct error *err)
{
    vector_each (assoc, &draft->listing->associations) {
        const struct association *record = &assoc->association;
        if (maybe_or(record->uid, -1) == uid && (!assoc->implied || uid == 0) &&
            (record->is_default || text_equal(record->account, account)))
            draft_put(draft, record);
    }
    bool found = false;
    vector_each (put, &draft->command.put) {
        if (maybe_or(put->uid, -1) == uid)
            found |= put->is_default = text_equal(put->account, account);
    }
    return found || error_set(err, ERR_ACCOUNT, "user %s is not in account %.60s; add the user there first",
                              view_user_name(draft->view, uid), account);
}

static bool add_member(struct draft *draft, struct association member, struct error *err)
{
    const struct association_usage *above = association_usage_find(draft->listing, member.account, no_user),
                                   *present = association_usage_of(draft->listing, &member);
    if (!above)
        return error_set(err, ERR_ACCOUNT,
                         "This account '%.60s' doesn't exist; add it with `sacctmgr add account`",
                         member.account);
    if (present && !present->implied)
        return true;
    const struct association *usual = default_of(draft, (uint32_t)member.uid.value);
    member.is_default = usual && text_equal(usual->account, member.account);
    buffer_printf(&draft->text, "  U = %-9s A = %-10s C = %-10s", name_of(draft, &member), member.account,
                  draft->listing->cluster_name);
    describe_partition(draft, &member);
    return put_association(draft, member, above, err);
}

static bool add_user(struct draft *draft, uint32_t uid, const string_vector *accounts, struct error *err)
{
    const string_vector *partitions = &draft->asked->partitions;
    size_t before = draft->command.put.count;
    vector_each (account, accounts) {
        for (size_t i = 0; i < MAX(partitions->count, 1); i++) {
            const char *partition = partitions->count && *partitions->items[i] ? partitions->items[i] : NULL;
            if (!add_member(
                    draft,
                    (struct association){ *account, maybe_of(uid), .shares = 1, .partition = partition },
                    err))
                return false;
        }
    }
    if (draft->command.put.count == before ||
        (!default_account(draft) && (uid == 0 || default_of(draft, uid))))
        return true;
    return set_default(draft, uid, text_or(default_account(draft), accounts->items[0]), err);
}

static bool add_users(struct draft *draft, struct error *err)
{
    string_vector accounts = draft->asked->accounts.count
                                 ? draft->asked->accounts
                                 : text_split(draft->view->arena, default_account(draft), ",");
    if (!accounts.count)
        return error_set(err, ERR_INVALID, "Need name of account to add user to; add Account=NAME");
    buffer_add(&draft->text, " Adding User(s)\n");
    vector_each (uid, &draft->asked->uids)
        buffer_printf(&draft->text, "  %s\n", view_user_name(draft->view, *uid));
    buffer_add(&draft->text, " Associations =\n");
    vector_each (uid, &draft->asked->uids) {
        if (!add_user(draft, *uid, &accounts, err))
            return false;
    }
    describe_settings(draft, " Non Default Settings\n");
    return true;
}

static bool add_qos(struct draft *draft, struct error *err)
{
    buffer_add(&draft->text, " Adding QOS(s)\n");
    vector_each (name, &draft->asked->qos) {
        bool known = false;
        vector_each (qos, &draft->listing->qos)
            known |= text_equal(qos->name, *name);
        if (!known && !put_qos(draft, (struct qos){ *name, *name }, err))
            return false;
    }
    describe_settings(draft, " Settings\n");
    return true;
}

/* A change must name what it applies to, so that a slip cannot change everything. */
static bool check_named(const struct sacctmgr *asked, struct error *err)
{
    if (asked->subject != SUBJECT_ACCOUNT && asked->subject != SUBJECT_USER && asked->subject != SUBJECT_QOS)
        return error_set(err, ERR_UNSUPPORTED,
                         "only accounts, users, coordinators and QOS can be added, changed and deleted; to "
                         "change an association, name its user and account");
    bool named = asked->subject == SUBJECT_QOS ? asked->qos.count
                                               : asked->accounts.count || asked->parents.count ||
                                                     (asked->subject == SUBJECT_USER && asked->uids.count);
    return named || error_set(err, ERR_INVALID, "No conditions given; name what is to change");
}

/* The cluster exists already, and its settings are those of the root account. */
static bool put_cluster(struct draft *draft, const char *title, struct error *err)
{
    const struct association_usage *root = draft->listing->associations.items;
    buffer_printf(&draft->text, " %s\n  Name           = %s\n", title, draft->listing->cluster_name);
    describe_settings(draft, " Default Limits:\n");
    draft->may_be_empty = true;
    return !draft->asked->settings.count || put_association(draft, root->association, root, err);
}

bool sacctmgr_add(struct draft *draft, struct error *err)
{
    if (draft->asked->subject == SUBJECT_CLUSTER)
        return put_cluster(draft, "Adding Cluster(s)", err);
    if (draft->asked->subject == SUBJECT_COORDINATOR)
        return coordinators_add(draft, err);
    if (draft->asked->partitions.count && draft->asked->subject != SUBJECT_USER)
        return error_set(err, ERR_INVALID,
                         "only a user's association can be for a partition; drop Partition=");
    return check_named(draft->asked, err) &&
           (draft->asked->subject == SUBJECT_QOS    ? add_qos
            : draft->asked->subject == SUBJECT_USER ? add_users
                                                    : add_accounts)(draft, err);
}

static bool is_selected(const struct draft *draft, const struct association_usage *assoc)
{
    return assoc->association.uid.set == (draft->asked->subject == SUBJECT_USER) &&
           sacctmgr_chooses(draft->asked, assoc);
}

/* On a cluster where no accounts were set up, a user has no association of their own. Setting a limit for
 * such a user creates an association in the root account. */
static bool modify_undefined_users(struct draft *draft, struct error *err)
{
    vector_each (uid, &draft->asked->uids) {
        bool defined = *uid == 0 || draft->asked->accounts.count || draft->asked->partitions.count;
        vector_each (assoc, &draft->listing->associations)
            defined |= !assoc->implied && maybe_or(assoc->association.uid, -1) == *uid;
        struct association member = { ROOT_ACCOUNT, maybe_of(*uid), .shares = 1 };
        if (defined)
            continue;
        if (!put_association(draft, member, draft->listing->associations.items, err))
            return false;
        describe_member(draft, &member);
    }
    return true;
}

static bool modify_associations(struct draft *draft, struct error *err)
{
    bool of_users = draft->asked->subject == SUBJECT_USER;
    buffer_printf(&draft->text, " Modified %s associations...\n", of_users ? "user" : "account");
    vector_each (assoc, &draft->listing->associations) {
        const struct association *record = &assoc->association;
        if (!is_selected(draft, assoc))
            continue;
        if (!put_association(draft, *record, assoc, err))
            return false;
        if (of_users)
            describe_member(draft, record);
        else
            buffer_printf(&draft->text, "  C = %-10s A = %s%s%s\n", draft->listing->cluster_name,
                          record->account, record->parent ? " of " : "", text_or(record->parent, ""));
    }
    if (!of_users || !modify_undefined_users(draft, err))
        return !of_users;
    for (size_t i = 0, count = default_account(draft) ? draft->command.put.count : 0; i < count; i++) {
        if (!set_default(draft, (uint32_t)draft->command.put.items[i].uid.value, default_account(draft), err))
            return false;
    }
    return true;
}

bool sacctmgr_modify(struct draft *draft, struct error *err)
{
    if (draft->asked->subject != SUBJECT_CLUSTER && !check_named(draft->asked, err))
        return false;
    if (!draft->asked->settings.count)
        return error_set(err, ERR_INVALID, "You didn't give me anything to set; add `set KEY=VALUE`");
    if (draft->asked->subject == SUBJECT_CLUSTER)
        return put_cluster(draft, "Modified cluster defaults for associations...", err);
    if (draft->asked->subject != SUBJECT_QOS)
        return modify_associations(draft, err);
    buffer_add(&draft->text, " Modified qos...\n");
    vector_each (qos, &draft->listing->qos) {
        if (sacctmgr_chooses_qos(draft->asked, qos) && !put_qos(draft, *qos, err))
            return false;
    }
    return true;
}

/* Whether the association is selected, or lies under an account that is selected. */
static bool is_deleted(const struct draft *draft, const struct association_usage *assoc)
{
    while (assoc && !is_selected(draft, assoc))
        assoc = association_usage_parent(draft->listing, assoc);
    return assoc;
}

/* When a user's default account is deleted, another of the user's accounts becomes the default. Returns false
 * if the user is left in no account. */
static bool keep_a_default(struct draft *draft, uint32_t uid)
{
    const struct association *first = NULL;
    vector_each (other, &draft->listing->associations) {
        if (other->implied || maybe_or(other->association.uid, -1) != uid || is_deleted(draft, other))
            continue;
        if (other->association.is_default)
            return true;
        first = first ? first : &other->association;
    }
    if (first)
        draft_put(draft, first)->is_default = true;
    return first;
}

/* A user who is left in no account stops being a coordinator. */
static void dismiss_coordinators(struct draft *draft, const u32_vector *gone)
{
    vector_each (assoc, &draft->listing->associations) {
        const struct association *record = &assoc->association;
        u32_vector left = coordinators_without(draft->view->arena, &record->coordinators, gone);
        if (left.count < record->coordinators.count && !is_deleted(draft, assoc))
            draft_put(draft, record)->coordinators = left;
    }
}

static void delete_associations(struct draft *draft)
{
    const struct sacctmgr *asked = draft->asked;
    bool of_users = asked->subject == SUBJECT_USER;
    bool is_narrowed = asked->accounts.count || asked->partitions.count;
    u32_vector gone = { 0 };
    buffer_add(&draft->text, !of_users     ? " Deleting accounts...\n"
                             : is_narrowed ? " Deleting user associations...\n"
                                           : " Deleting users...\n");
    vector_each (assoc, &draft->listing->associations) {
        const struct association *record = &assoc->association;
        if ((assoc->implied && record->uid.set) || !is_deleted(draft, assoc))
            continue;
        arena_push(draft->view->arena, &draft->command.drop, *record);
        if (record->is_default && !keep_a_default(draft, (uint32_t)record->uid.value))
            arena_push(draft->view->arena, &gone, (uint32_t)record->uid.value);
        if (!record->uid.set)
            buffer_printf(&draft->text, "  %s\n", record->account);
        else if (is_narrowed)
            describe_member(draft, record);
    }
    dismiss_coordinators(draft, &gone);
    for (size_t i = 0; of_users && !is_narrowed && i < asked->uids.count; i++)
        buffer_printf(&draft->text, "  %s\n", view_user_name(draft->view, asked->uids.items[i]));
}

/* Removes each deleted QOS from every association and every other QOS that names it. */
static bool remove_qos_from_lists(struct draft *draft, struct error *err)
{
    struct arena *arena = draft->view->arena;
    const string_vector *gone = &draft->command.drop_qos;
    const char *names = text_join(arena, gone, ",");
    vector_each (assoc, &draft->listing->associations) {
        struct association record = assoc->association;
        if (!record.qos && !record.default_qos)
            continue;
        if (record.default_qos && strings_contain(gone, record.default_qos))
            record.default_qos = NULL;
        if (record.qos && !setting_apply(arena, &(struct term){ "QOS", names, '-' }, NULL, &record, err))
            record.qos = DEFAULT_QOS;
        arena_push(arena, &draft->command.put, record);
    }
    vector_each (each, &draft->listing->qos) {
        struct qos qos = *each;
        if (!qos.preempts || strings_contain(gone, qos.name))
            continue;
        if (!setting_apply_to_qos(arena, &(struct term){ "Preempt", names, '-' }, &qos, err))
            return false;
        arena_push(arena, &draft->command.put_qos, qos);
    }
    return true;
}

bool sacctmgr_delete(struct draft *draft, struct error *err)
{
    if (draft->asked->subject == SUBJECT_COORDINATOR)
        return coordinators_delete(draft, err);
    if (!check_named(draft->asked, err))
        return false;
    if (draft->asked->subject != SUBJECT_QOS) {
        delete_associations(draft);
        return true;
    }
    buffer_add(&draft->text, " Deleting QOS(s)...\n");
    vector_each (qos, &draft->listing->qos) {
        if (!sacctmgr_chooses_qos(draft->asked, qos))
            continue;
        arena_push(draft->view->arena, &draft->command.drop_qos, qos->name);
        buffer_printf(&draft->text, "  %s\n", qos->name);
    }
    return !draft->command.drop_qos.count || remove_qos_from_lists(draft, err);
}

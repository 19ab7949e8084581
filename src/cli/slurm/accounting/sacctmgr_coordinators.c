/* This file builds the commands that add and remove an account's coordinators. */
#include "cli/slurm/accounting/sacctmgr.h"

u32_vector coordinators_without(struct arena *arena, const u32_vector *present, const u32_vector *uids)
{
    u32_vector left = { 0 };
    vector_each (uid, present) {
        if (!u32s_contain(uids, *uid))
            arena_push(arena, &left, *uid);
    }
    return left;
}

u32_vector coordinators_with(struct arena *arena, const u32_vector *present, uint32_t uid)
{
    u32_vector all = { present->items, present->count };
    if (!u32s_contain(present, uid))
        arena_push(arena, &all, uid);
    return all;
}

const char *coordinators_accounts_of(struct arena *arena, const struct account_listing *listing, uint32_t uid)
{
    string_vector names = { 0 };
    vector_each (assoc, &listing->associations) {
        if (u32s_contain(&assoc->association.coordinators, uid))
            arena_push(arena, &names, assoc->association.account);
    }
    return text_join(arena, &names, ",");
}

static bool check_user(const struct draft *draft, uint32_t uid, struct error *err)
{
    vector_each (assoc, &draft->listing->associations) {
        if (maybe_or(assoc->association.uid, -1) == uid && (!assoc->implied || uid == 0))
            return true;
    }
    return error_set(err, ERR_ACCOUNT,
                     "You specified a non-existent user '%s'; add it with `sacctmgr add user`",
                     view_user_name(draft->view, uid));
}

bool coordinators_add(struct draft *draft, struct error *err)
{
    const struct sacctmgr *asked = draft->asked;
    if (!asked->accounts.count || !asked->uids.count || asked->settings.count)
        return error_set(err, ERR_INVALID, "a coordinator is added with just Account=NAME and Names=USER");
    buffer_add(&draft->text, " Adding Coordinator User(s)\n");
    vector_each (uid, &asked->uids) {
        if (!check_user(draft, *uid, err))
            return false;
        buffer_printf(&draft->text, "  %s\n", view_user_name(draft->view, *uid));
    }
    buffer_add(&draft->text, " To Account(s) and all sub-accounts\n");
    vector_each (name, &asked->accounts) {
        const struct association_usage *account =
            association_usage_find(draft->listing, *name, (struct maybe){ 0 });
        if (!account)
            return error_set(
                err, ERR_ACCOUNT,
                "You specified a non-existent account '%.60s'; `sacctmgr show account` lists them", *name);
        struct association *record = draft_put(draft, &account->association);
        vector_each (uid, &asked->uids)
            record->coordinators = coordinators_with(draft->view->arena, &record->coordinators, *uid);
        buffer_printf(&draft->text, "  %s\n", *name);
    }
    return true;
}

bool coordinators_delete(struct draft *draft, struct error *err)
{
    const struct sacctmgr *asked = draft->asked;
    if (!asked->accounts.count && !asked->uids.count)
        return error_set(err, ERR_INVALID, "No conditions given; add Account=NAME, Names=USER or both");
    buffer_add(&draft->text, " Removed Coordinators (sub accounts not listed)...\n");
    vector_each (assoc, &draft->listing->associations) {
        const struct association *record = &assoc->association;
        if (asked->accounts.count && !strings_contain(&asked->accounts, record->account))
            continue;
        const u32_vector *gone = asked->uids.count ? &asked->uids : &record->coordinators;
        u32_vector left = coordinators_without(draft->view->arena, &record->coordinators, gone);
        if (left.count < record->coordinators.count)
            draft_put(draft, record)->coordinators = left;
        vector_each (uid, &record->coordinators) {
            if (u32s_contain(gone, *uid))
                buffer_printf(&draft->text, "  U = %-9s A = %-10s\n", view_user_name(draft->view, *uid),
                              record->account);
        }
    }
    return true;
}

/* owner.h: looks up the user that a job runs as, and becomes that user. */
#pragma once

#include "base/error.h"
#include "model/job_spec.h"

/* An entry of the user database. A zeroed struct is an empty entry. */
struct owner {
    struct arena arena;
    uint32_t uid;
    const char *name, *home, *shell;
    int64_t looked_up_ms;
};

/* Fills in the entry, unless it was recently filled in for the same uid. A user who is not in the database
 * gets the uid as a name. */
void owner_look_up(struct owner *owner, uint32_t uid);
/* Looks up the user's groups if the cached result is out of date, so that children forked soon afterwards
 * need no lookup. */
void owner_prepare_groups(uint32_t uid);
/* Whether the owner still has the groups that the job needs to start at all. */
bool owner_check_groups(const struct job_spec *spec, struct error *err);
/* Makes this process the job's owner, irreversibly. Only root can become another user. Any of the job's
 * groups that the owner has since lost is left out, and a lost gid is replaced by the owner's primary
 * group. */
bool owner_become(const struct job_spec *spec, const struct job_context *context, struct error *err);
/* Returns the job's gid, and removes from `groups` those that the owner has lost, as owner_become does. */
uint32_t owner_settle_groups(struct arena *arena, const struct job_spec *spec, u32_vector *groups);
/* Returns the primary group for a process of this user that was launched with `gid`, which is the user's own
 * primary group if the user has since lost `gid`. The result agrees with what owner_become chooses. */
uint32_t owner_settle_gid(uint32_t uid, uint32_t gid);
/* Returns the variables of a fresh login. Call this function as the owner. If the shell fails or hangs, the
 * result has only the basic variables, such as HOME and PATH. */
string_vector owner_login_environment(const struct owner *owner, struct arena *arena);
void owner_free(struct owner *owner);

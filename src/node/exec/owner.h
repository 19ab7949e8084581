/* owner.h: the user that a job runs as. */
#pragma once

#include "base/error.h"
#include "model/job_spec.h"

/* An entry of the user database. A zeroed one is empty. */
struct owner {
    struct arena arena;
    uint32_t uid;
    const char *name, *home, *shell;
    int64_t looked_up_ms;
};

/* Fills in the entry, unless it lately was for that uid. A user with no entry gets a number for a name. */
void owner_look_up(struct owner *owner, uint32_t uid);
/* Looks the user's groups up if that is due, so that children forked soon after need not. */
void owner_prepare_groups(uint32_t uid);
/* Whether the owner still has the groups that the job needs to start at all. */
bool owner_check_groups(const struct job_spec *spec, struct error *err);
/* Gives up this process's own identity for good. Only root can become another user. The job's groups that its
 * owner has lost are left out, and a lost gid gives way to the owner's primary one. */
bool owner_become(const struct job_spec *spec, const struct job_context *context, struct error *err);
/* Returns the primary group for a process of this user that was launched with `gid`, which is the user's own
 * primary group if the user has since lost `gid`. The result agrees with what owner_become chooses. */
uint32_t owner_settle_gid(uint32_t uid, uint32_t gid);
/* As the owner: the variables of a fresh login. If the shell fails or hangs, only the basic ones. */
string_vector owner_login_environment(const struct owner *owner, struct arena *arena);
void owner_free(struct owner *owner);

#include "core/lifecycle/groups.h"

#include "base/text.h"

static bool is_restricted(const struct partition *partition)
{
    return partition->root_only || partition->allow_groups;
}

static bool is_named_operator(const struct core *core, uint32_t uid)
{
    return u32s_contain(&core->config->operator_uids, uid);
}

/* Returns the job's owner as a caller who has only the groups that the spec has recorded. */
static struct caller recorded_owner(const struct job_spec *spec)
{
    return (struct caller){ spec->uid, UINT32_MAX, spec->required_groups };
}

static struct maybe allowed_group(const struct caller *owner, const struct partition *partition)
{
    return partition->root_only ? (struct maybe){ 0 } : caller_find_group(owner, &partition->allow_gids);
}

static struct maybe operator_group(const struct core *core, const struct caller *owner)
{
    return caller_find_group(owner, &core->config->operator_gids);
}

static void require_for_reservation(const struct core *core, const struct caller *owner,
                                    struct job_spec *spec, struct arena *arena)
{
    const struct reserved *reserved =
        spec->reservation ? inventory_find_reservation(&core->inventory, spec->reservation) : NULL;
    struct maybe gid = reserved ? caller_find_group(owner, &reserved->record->gids) : (struct maybe){ 0 };
    if (!gid.set || u32s_contain(&spec->required_groups, (uint32_t)gid.value))
        return;
    spec->required_groups.capacity = 0;
    arena_push(arena, &spec->required_groups, (uint32_t)gid.value);
}

void groups_record_for_reservation(const struct core *core, const struct caller *caller,
                                   struct job_spec *spec, struct arena *arena)
{
    if (caller->uid == spec->uid)
        require_for_reservation(core, caller, spec, arena);
}

void groups_record(const struct core *core, const struct caller *caller, struct job_spec *spec,
                   struct arena *arena)
{
    /* An operator who changes another user's job adds no requirement, and lifts none. */
    bool is_owner = caller->uid == spec->uid, needs_operator = false;
    const struct caller owner = is_owner ? *caller : recorded_owner(spec);
    u32_vector required = { 0 };
    vector_each (each, &core->inventory.partitions) {
        const struct partition *partition = &each->settings;
        if (!is_restricted(partition) || !spec->uid || !text_list_has(spec->partition, partition->name))
            continue;
        struct maybe gid = allowed_group(&owner, partition);
        if (!gid.set) {
            bool is_named = is_named_operator(core, spec->uid);
            gid = is_named ? gid : operator_group(core, &owner);
            needs_operator |= is_owner ? is_named || gid.set : spec->needs_operator;
        }
        if (gid.set && !u32s_contain(&required, (uint32_t)gid.value))
            arena_push(arena, &required, (uint32_t)gid.value);
    }
    spec->required_groups = required;
    spec->needs_operator = needs_operator;
    require_for_reservation(core, &owner, spec, arena);
}

bool groups_check_operator(const struct core *core, const struct job_spec *spec,
                           const struct partition *partition, struct error *err)
{
    const struct caller owner = recorded_owner(spec);
    return !spec->needs_operator || !is_restricted(partition) || allowed_group(&owner, partition).set ||
           is_named_operator(core, spec->uid) || operator_group(core, &owner).set ||
           error_set(err, ERR_PERMISSION,
                     "partition %s took the job because its owner was an operator, and the owner is no "
                     "longer one; use another partition",
                     partition->name);
}

const struct job *groups_narrow_for_launch(const struct core *core, const struct job *job,
                                           struct arena *arena)
{
    const struct live_partition *partition =
        job->spec->required_groups.count
            ? inventory_find_partition(&core->inventory, job->allocation->partition)
            : NULL;
    if (!partition)
        return job;
    const struct caller owner = recorded_owner(job->spec);
    struct job_spec *spec = arena_copy(arena, job->spec, sizeof *spec);
    struct maybe gid = allowed_group(&owner, &partition->settings);
    gid = gid.set ? gid : operator_group(core, &owner);
    /* If the partition's groups have changed so that none matches, the job still needs all that it recorded.
     */
    if (!is_restricted(&partition->settings))
        spec->required_groups = (u32_vector){ 0 };
    else if (gid.set)
        spec->required_groups =
            (u32_vector){ arena_copy(arena, &(uint32_t){ (uint32_t)gid.value }, sizeof(uint32_t)), 1 };
    require_for_reservation(core, &owner, spec, arena);
    struct job *narrowed = arena_copy(arena, job, sizeof *job);
    narrowed->spec = spec;
    return narrowed;
}

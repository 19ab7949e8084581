/* This file shows an update to slurm_job_modify as a submission that gives only the changed fields. */
#include "base/duration.h"
#include "base/text.h"
#include "lua_hook/hook.h"

#include <string.h>

static bool differ_in(const struct job_spec *a, const struct job_spec *b, const char *path)
{
    struct job_spec mixed = *a;
    record_assign(&job_spec_type, &mixed, b, path);
    AUTO_BUFFER struct buffer before = { 0 };
    AUTO_BUFFER struct buffer after = { 0 };
    record_fingerprint(&job_spec_type, a, &before);
    record_fingerprint(&job_spec_type, &mixed, &after);
    return before.size != after.size || memcmp(before.data, after.data, before.size) != 0;
}

/* A field that the script has cleared drops out of the update. */
static void take_field(const struct hook *hook, const struct job_spec *shown, const char *path)
{
    struct job_changes *changes = hook->call->changes;
    const struct job_spec *amended = &hook->call->request->submission.spec;
    if (!differ_in(shown, amended, path))
        return;
    string_vector fields = { 0 };
    vector_each (field, &changes->fields) {
        if (!text_equal(*field, path))
            arena_push(hook->arena, &fields, *field);
    }
    if (differ_in(&(struct job_spec){ 0 }, amended, path))
        arena_push(hook->arena, &fields, path);
    changes->fields = fields;
    record_assign(&job_spec_type, &changes->values, amended, path);
    if (text_equal(path, "time_limit_s"))
        changes->time_limit_change_s = changes->end_ms = (struct maybe){ 0 };
}

static void take_amendments(const struct hook *hook, const struct job_spec *shown)
{
    for (size_t i = 0; i < job_spec_type.field_count; i++) {
        if (!text_equal(job_spec_type.fields[i].name, "resources"))
            take_field(hook, shown, job_spec_type.fields[i].name);
    }
    for (size_t i = 0; i < resources_type.field_count; i++)
        take_field(hook, shown, arena_printf(hook->arena, "resources.%s", resources_type.fields[i].name));
}

static int64_t within_limits(int64_t seconds)
{
    return MAX(MIN(seconds, DURATION_UNLIMITED), -DURATION_UNLIMITED);
}

/* A script's rule about time limits must also see TimeLimit+= and EndTime=. */
static struct job_spec spec_to_show(const struct lua_call *call, const struct job *job)
{
    const struct job_changes *changes = call->changes;
    struct job_spec spec = { .uid = job->spec->uid, .gid = job->spec->gid, .kind = JOB_ATTENDED };
    vector_each (field, &changes->fields)
        record_assign(&job_spec_type, &spec, &changes->values, *field);
    if (changes->time_limit_change_s.set)
        spec.time_limit_s =
            maybe_of(MAX(job->time_limit_s + within_limits(changes->time_limit_change_s.value), 0));
    if (changes->end_ms.set)
        spec.time_limit_s =
            maybe_of(within_limits((MAX(changes->end_ms.value, call->now_ms) - call->now_ms) / 1000) +
                     job_elapsed_ms(job, call->now_ms) / 1000);
    return spec;
}

void update_run(lua_State *lua)
{
    const struct hook *hook = hook_of(lua);
    struct lua_call *call = hook->call;
    lua_pushinteger(lua, 0);
    for (size_t i = 0; i < call->jobs.count && lua_tonumber(lua, -1) == 0; i++) {
        lua_pop(lua, 1);
        if (lua_getglobal(lua, "slurm_job_modify") != LUA_TFUNCTION)
            return;
        struct job_spec shown = spec_to_show(call, &call->jobs.items[i]);
        call->request->submission = (struct submission){ shown };
        if (call->changes->dependency)
            call->request->submission.dependency = *call->changes->dependency;
        job_desc_push(lua);
        job_rec_push(lua, &call->jobs.items[i]);
        part_list_push(lua);
        lua_pushinteger(lua, call->caller_uid);
        lua_call(lua, 4, 1);
        take_amendments(hook, &shown);
    }
}

/* This file makes `job_desc`, which shows a submission with the names, the units and the marks of absence
 * that Slurm has. Each reading and each change goes straight to the submission. */
#include "base/duration.h"
#include "base/size.h"
#include "base/text.h"
#include "lua_hook/hook.h"
#include "os/users.h"

#include <string.h>

#define ENVIRONMENT_KEY "rota.environment"

enum {
    NEW_VALUE = 3 /* The place on the stack of the value that is being assigned. */
};

/* An access is one reading or one change of one field. */
struct access {
    lua_State *lua;
    struct arena *arena;
    const struct lua_call *call;
    struct submission *submission;
    struct resources *resources;
    const char *name;
    void *member;
    int64_t parameter;
};

struct field {
    const char *names; /* These are separated by commas. */
    void (*push)(const struct access *at);
    void (*set)(const struct access *at); /* NULL if the script may not change the field. */
    size_t offset;                        /* The offset of `member` in the submission. */
    int64_t parameter; /* Unless its functions say otherwise, this is the value that means "not given". */
};

static void check(const struct access *at, bool is_valid, const char *cause)
{
    if (!is_valid)
        luaL_error(at->lua, "cannot set job_desc.%s: %s", at->name, cause);
}

/* Both nil and an empty text give NULL. */
static const char *new_text(const struct access *at)
{
    check(at, lua_isnil(at->lua, NEW_VALUE) || lua_isstring(at->lua, NEW_VALUE), "it takes a text");
    const char *text = lua_tostring(at->lua, NEW_VALUE);
    return text && *text ? arena_strdup(at->arena, text) : NULL;
}

/* Both nil and `absent` give an unset number. A fraction is dropped, as Slurm drops it. */
static struct maybe new_number(const struct access *at, lua_Number absent)
{
    lua_Number value = lua_tonumber(at->lua, NEW_VALUE);
    if (lua_isnil(at->lua, NEW_VALUE) || (lua_isnumber(at->lua, NEW_VALUE) && value == absent))
        return (struct maybe){ 0 };
    check(at, lua_isnumber(at->lua, NEW_VALUE) && value >= 0 && value <= (lua_Number)INFINITE,
          "it takes a number from 0 to 4294967295");
    return maybe_of((int64_t)value);
}

static void push_parameter(const struct access *at)
{
    lua_pushinteger(at->lua, at->parameter);
}

static void push_nil(const struct access *at)
{
    lua_pushnil(at->lua);
}

static void push_text(const struct access *at)
{
    lua_pushstring(at->lua, *(const char **)at->member);
}

static void set_text(const struct access *at)
{
    *(const char **)at->member = new_text(at);
}

static void push_count(const struct access *at)
{
    uint32_t count = *(uint32_t *)at->member;
    lua_pushinteger(at->lua, count ? count : at->parameter);
}

static void set_count(const struct access *at)
{
    *(uint32_t *)at->member = (uint32_t)maybe_or(new_number(at, (lua_Number)at->parameter), 0);
}

static void push_maybe(const struct access *at)
{
    lua_pushinteger(at->lua, maybe_or(*(struct maybe *)at->member, at->parameter));
}

static void set_maybe_flag(const struct access *at)
{
    struct maybe value = new_number(at, (lua_Number)at->parameter);
    *(struct maybe *)at->member = (struct maybe){ .set = value.set, .value = value.value != 0 };
}

static void push_minutes(const struct access *at)
{
    const struct maybe *seconds = at->member;
    lua_pushinteger(at->lua, seconds->set ? slurm_table_minutes(seconds->value) : NO_VAL);
}

static void set_minutes(const struct access *at)
{
    struct maybe value = new_number(at, NO_VAL);
    if (value.set)
        value.value = value.value && value.value != INFINITE ? MIN(value.value * 60, DURATION_UNLIMITED)
                                                             : DURATION_UNLIMITED;
    *(struct maybe *)at->member = value;
}

static void push_date(const struct access *at)
{
    lua_pushinteger(at->lua, maybe_or(*(struct maybe *)at->member, 0) / 1000);
}

static void set_date(const struct access *at)
{
    struct maybe value = new_number(at, 0);
    value.value *= 1000;
    *(struct maybe *)at->member = value;
}

static void push_nice(const struct access *at)
{
    int32_t nice = at->submission->spec.nice;
    lua_pushinteger(at->lua, nice ? NICE_OFFSET + nice : NO_VAL);
}

static void set_nice(const struct access *at)
{
    at->submission->spec.nice = (int32_t)(maybe_or(new_number(at, NO_VAL), NICE_OFFSET) - NICE_OFFSET);
}

static void push_priority(const struct access *at)
{
    lua_pushinteger(at->lua, at->submission->hold ? 0 : maybe_or(at->submission->spec.priority, NO_VAL));
}

static void set_priority(const struct access *at)
{
    struct maybe value = new_number(at, NO_VAL);
    at->submission->hold = value.set && !value.value;
    at->submission->spec.priority = value.value ? value : (struct maybe){ 0 };
}

static void push_shared(const struct access *at)
{
    lua_pushinteger(at->lua, at->resources->exclusive ? 0 : NO_VAL16);
}

/* The values above 1 keep other users off the job's nodes, and a whole node does that too. */
static void set_shared(const struct access *at)
{
    at->resources->exclusive = maybe_or(new_number(at, NO_VAL16), 1) != 1;
}

static void push_cpus(const struct access *at)
{
    lua_pushinteger(at->lua, resources_cpu_count(at->resources, MAX(at->resources->min_nodes, 1)));
}

static void push_tasks(const struct access *at)
{
    const struct resources *asked = at->resources;
    int64_t tasks = asked->tasks ? asked->tasks : (int64_t)asked->tasks_per_node * asked->min_nodes;
    lua_pushinteger(at->lua, tasks ? tasks : NO_VAL);
}

/* For memory, the parameter is the basis. */
static void push_memory(const struct access *at)
{
    struct memory_request memory = at->resources->memory;
    if ((memory.basis == MEMORY_WHOLE_NODE ? MEMORY_PER_NODE : memory.basis) == at->parameter)
        lua_pushinteger(at->lua, (lua_Integer)number_divide_up(memory.bytes, MIB));
    else
        lua_pushnil(at->lua);
}

static void put_memory(const struct access *at, enum memory_basis basis, struct maybe megabytes)
{
    struct memory_request *memory = &at->resources->memory;
    if (megabytes.set)
        *memory = (struct memory_request){ megabytes.value ? basis : MEMORY_WHOLE_NODE,
                                           (uint64_t)megabytes.value * MIB };
    else if ((memory->basis == MEMORY_WHOLE_NODE ? MEMORY_PER_NODE : memory->basis) == basis)
        *memory = (struct memory_request){ MEMORY_NONE };
}

static void set_memory(const struct access *at)
{
    put_memory(at, (enum memory_basis)at->parameter, new_number(at, NO_VAL64));
}

static void push_flagged_memory(const struct access *at)
{
    struct memory_request memory = at->resources->memory;
    if (memory.basis == MEMORY_PER_CPU)
        lua_pushnumber(at->lua, MEM_PER_CPU);
    else if (memory.basis == MEMORY_NONE || memory.basis == MEMORY_PER_GPU)
        lua_pushnumber(at->lua, NO_VAL64);
    else
        push_memory(at);
}

/* Reads a list such as "gres/gpu:a100:2". Releases of Slurm differ in the prefix, and in '=' before a count.
 */
static gres_vector new_gres(const struct access *at)
{
    string_vector items = text_split(at->arena, new_text(at), ",");
    gres_vector list = { 0 };
    vector_each (item, &items) {
        char *bare = arena_strdup(
            at->arena, text_or(text_after(*item, "gres:"), text_or(text_after(*item, "gres/"), *item)));
        char *equals = strchr(bare, '=');
        if (equals)
            *equals = ':';
        struct error err;
        check(at, gres_parse(at->arena, bare, &list, &err), err.text);
    }
    return list;
}

/* For counts of GPUs and for each GPU, the parameter says whether the text names the GPUs' type. */
static gres_vector gpus_as_gres(const struct access *at, uint64_t count)
{
    gres_vector list = { 0 };
    if (count)
        arena_push(at->arena, &list,
                   (struct gres){ "gpu", at->parameter ? at->resources->gpu_type : NULL, count });
    return list;
}

static void push_gres(const struct access *at, gres_vector list)
{
    string_vector items = { 0 };
    vector_each (gres, &list)
        arena_push(at->arena, &items,
                   arena_printf(at->arena, "gres/%s%s%s:%" PRIu64, gres->name, gres->type ? ":" : "",
                                text_or(gres->type, ""), gres->count));
    lua_pushstring(at->lua, items.count ? text_join(at->arena, &items, ",") : NULL);
}

static void push_gpus(const struct access *at)
{
    push_gres(at, gpus_as_gres(at, *(uint32_t *)at->member));
}

static struct gres new_gpus(const struct access *at)
{
    gres_vector list = new_gres(at);
    check(at, !list.count || (list.count == 1 && gres_is_gpu(list.items) && list.items->count <= UINT32_MAX),
          "it takes one count of GPUs");
    return list.count ? *list.items : (struct gres){ 0 };
}

static void set_gpus(const struct access *at)
{
    struct gres gpus = new_gpus(at);
    *(uint32_t *)at->member = (uint32_t)gpus.count;
    if (at->parameter && gpus.count)
        at->resources->gpu_type = gpus.type;
}

/* A share of a GPU is shown as a GPU, so that a rule about GPU jobs covers it. */
static void push_node_gres(const struct access *at)
{
    const struct resources *asked = at->resources;
    bool shares_by_memory = resources_want_share(asked) && !resources_gpu_parts(asked);
    gres_vector list = gpus_as_gres(at, shares_by_memory ? 1 : asked->gpus_per_node);
    vector_each (gres, &asked->gres)
        arena_push(at->arena, &list, *gres);
    push_gres(at, list);
}

static void set_node_gres(const struct access *at)
{
    gres_vector list = new_gres(at);
    AUTO_BUFFER struct buffer text = { 0 };
    gres_format(&list, &text);
    struct error err;
    check(at, resources_set_gres(at->arena, at->resources, buffer_text(&text), &err), err.text);
}

static void push_gpu_memory(const struct access *at)
{
    struct memory_request memory = at->resources->memory;
    push_gres(at, gpus_as_gres(at, memory.basis == MEMORY_PER_GPU ? number_divide_up(memory.bytes, MIB) : 0));
}

static void set_gpu_memory(const struct access *at)
{
    uint64_t megabytes = new_gpus(at).count;
    put_memory(at, MEMORY_PER_GPU, megabytes ? maybe_of((int64_t)megabytes) : (struct maybe){ 0 });
}

static void push_buffer(const struct access *at, const struct buffer *text)
{
    lua_pushstring(at->lua, text->size ? text->data : NULL);
}

static void push_licenses(const struct access *at)
{
    AUTO_BUFFER struct buffer text = { 0 };
    gres_format(&at->resources->licenses, &text);
    push_buffer(at, &text);
}

static void set_licenses(const struct access *at)
{
    at->resources->licenses = new_gres(at);
}

static void push_dependency(const struct access *at)
{
    AUTO_BUFFER struct buffer text = { 0 };
    dependency_format(&at->submission->dependency, &text);
    push_buffer(at, &text);
}

static void set_dependency(const struct access *at)
{
    struct error err;
    at->submission->dependency = (struct dependency){ 0 };
    check(at, dependency_parse(at->arena, text_or(new_text(at), ""), &at->submission->dependency, &err),
          err.text);
}

static void push_array(const struct access *at)
{
    const struct submission *submission = at->submission;
    lua_pushstring(at->lua, submission->array && submission->throttle
                                ? arena_printf(at->arena, "%s%%%u", submission->array, submission->throttle)
                                : submission->array);
}

static void set_array(const struct access *at)
{
    const char *text = new_text(at), *percent = text ? strchr(text, '%') : NULL;
    at->submission->throttle = 0;
    check(at, !percent || number_parse_u32(percent + 1, &at->submission->throttle),
          "a number must follow the percent sign");
    at->submission->array = percent ? arena_copy(at->arena, text, (size_t)(percent - text)) : text;
}

/* These four events have the same bits in Slurm. */
static const uint32_t common_mail_events = MAIL_BEGIN | MAIL_END | MAIL_FAIL | MAIL_REQUEUE;

static void push_mail_type(const struct access *at)
{
    lua_pushinteger(at->lua, at->submission->spec.mail_events & common_mail_events);
}

static void set_mail_type(const struct access *at)
{
    uint32_t *events = &at->submission->spec.mail_events, wanted = (uint32_t)maybe_or(new_number(at, 0), 0);
    *events = wanted ? (*events & ~common_mail_events) | (wanted & common_mail_events) : 0;
}

static void push_script(const struct access *at)
{
    struct bytes script = at->call->request->script;
    if (at->submission->spec.kind == JOB_BATCH)
        lua_pushlstring(at->lua, script.data, script.size);
    else
        lua_pushnil(at->lua);
}

static void set_script(const struct access *at)
{
    size_t size = 0;
    const char *text = lua_tolstring(at->lua, NEW_VALUE, &size);
    check(at, size && at->submission->spec.kind == JOB_BATCH, "it takes a text, and only for a batch job");
    at->call->request->script = (struct bytes){ arena_copy(at->arena, text, size), size };
}

static void push_het_offset(const struct access *at)
{
    lua_pushinteger(at->lua, maybe_or(at->call->het_offset, NO_VAL));
}

static void push_argc(const struct access *at)
{
    const struct job_spec *spec = &at->submission->spec;
    lua_pushinteger(at->lua, spec->command ? (lua_Integer)spec->arguments.count + 1 : 0);
}

static void push_argv(const struct access *at)
{
    const struct job_spec *spec = &at->submission->spec;
    lua_newtable(at->lua);
    lua_pushstring(at->lua, spec->command);
    lua_seti(at->lua, -2, 0);
    for (size_t i = 0; i < spec->arguments.count; i++) {
        lua_pushstring(at->lua, spec->arguments.items[i]);
        lua_seti(at->lua, -2, (lua_Integer)i + 1);
    }
}

static void push_environment(const struct access *at)
{
    if (luaL_getsubtable(at->lua, LUA_REGISTRYINDEX, ENVIRONMENT_KEY))
        return;
    vector_each (entry, &at->call->request->context.environment) {
        const char *equals = strchr(*entry, '=');
        if (!equals)
            continue;
        lua_pushlstring(at->lua, *entry, (size_t)(equals - *entry));
        lua_pushstring(at->lua, equals + 1);
        lua_rawset(at->lua, -3);
    }
}

void job_desc_store_environment(lua_State *lua)
{
    struct hook *hook = hook_of(lua);
    if (lua_getfield(lua, LUA_REGISTRYINDEX, ENVIRONMENT_KEY) != LUA_TTABLE)
        return;
    string_vector entries = { 0 };
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING || !lua_isstring(lua, -1))
            luaL_error(lua, "job_desc.environment takes only texts");
        arena_push(hook->arena, &entries,
                   arena_printf(hook->arena, "%s=%s", lua_tostring(lua, -2), lua_tostring(lua, -1)));
    }
    hook->call->request->context.environment = entries;
}

static void push_user(const struct access *at)
{
    lua_pushstring(at->lua, user_name(at->arena, at->submission->spec.uid));
}

static void push_default_account(const struct access *at)
{
    lua_pushstring(at->lua, at->call->default_account);
}

static void push_default_qos(const struct access *at)
{
    lua_pushstring(at->lua, at->call->default_qos);
}

#define SPEC(member) offsetof(struct submission, spec.member)
#define TEXT(member) push_text, set_text, SPEC(member)
#define COUNT(member, absent) push_count, set_count, SPEC(resources.member), (absent)
static const struct field fields[] = {
    { "account", TEXT(account) },
    { "comment", TEXT(comment) },
    { "exc_nodes", TEXT(resources.exclude) },
    { "extra", TEXT(extra) },
    { "features", TEXT(resources.constraint) },
    { "mail_user", TEXT(mail_user) },
    { "name", TEXT(name) },
    { "partition", TEXT(partition) },
    { "prefer", TEXT(resources.prefer) },
    { "qos", TEXT(qos) },
    { "req_nodes", TEXT(resources.nodelist) },
    { "reservation", TEXT(reservation) },
    { "std_err", TEXT(stderr_path) },
    { "std_in", TEXT(stdin_path) },
    { "std_out", TEXT(stdout_path) },
    { "wckey", TEXT(wckey) },
    { "work_dir", TEXT(work_dir) },

    { "min_nodes", COUNT(min_nodes, NO_VAL) },
    { "max_nodes", COUNT(max_nodes, NO_VAL) },
    { "num_tasks", push_tasks, set_count, SPEC(resources.tasks), NO_VAL },
    { "ntasks_per_node", COUNT(tasks_per_node, NO_VAL16) },
    { "ntasks_per_gpu,ntasks_per_tres", COUNT(tasks_per_gpu, NO_VAL16) },
    { "cpus_per_task", COUNT(cpus_per_task, NO_VAL16) },
    { "pn_min_cpus", COUNT(min_cpus_per_node, NO_VAL16) },
    { "sockets_per_node", COUNT(min_sockets, NO_VAL16) },
    { "cores_per_socket", COUNT(min_cores_per_socket, NO_VAL16) },
    { "threads_per_core", COUNT(min_threads_per_core, NO_VAL16) },
    { "min_cpus", push_cpus },
    { "shared,oversubscribe", push_shared, set_shared },
    { "min_mem_per_node", push_memory, set_memory, .parameter = MEMORY_PER_NODE },
    { "min_mem_per_cpu", push_memory, set_memory, .parameter = MEMORY_PER_CPU },
    { "pn_min_memory", push_flagged_memory, set_memory, .parameter = MEMORY_PER_NODE },
    { "gres,tres_per_node", push_node_gres, set_node_gres, .parameter = true },
    { "tres_per_job", push_gpus, set_gpus, SPEC(resources.gpus), true },
    { "tres_per_task", push_gpus, set_gpus, SPEC(resources.gpus_per_task), true },
    { "cpus_per_tres", push_gpus, set_gpus, SPEC(resources.cpus_per_gpu) },
    { "mem_per_tres", push_gpu_memory, set_gpu_memory },
    { "licenses", push_licenses, set_licenses },

    { "time_limit", push_minutes, set_minutes, SPEC(time_limit_s) },
    { "time_min", push_minutes, set_minutes, SPEC(min_time_s) },
    { "begin_time", push_date, set_date, SPEC(begin_ms) },
    { "deadline", push_date, set_date, SPEC(deadline_ms) },
    { "requeue", push_maybe, set_maybe_flag, SPEC(requeue), NO_VAL16 },
    { "nice", push_nice, set_nice },
    { "priority", push_priority, set_priority },
    { "dependency", push_dependency, set_dependency },
    { "array_inx", push_array, set_array },
    { "mail_type", push_mail_type, set_mail_type },
    { "script", push_script, set_script },
    { "environment", push_environment },
    { "argc", push_argc },
    { "argv", push_argv },
    { "het_job_offset,pack_job_offset", push_het_offset },

    { "user_id", push_count, .offset = SPEC(uid) },
    { "group_id", push_count, .offset = SPEC(gid) },
    { "user_name", push_user },
    { "alloc_node", push_text, .offset = SPEC(submit_host) },
    { "default_account", push_default_account },
    { "default_qos", push_default_qos },

    /* No job reaches the hook with any of these. */
    { "admin_comment,burst_buffer,clusters,tres_per_socket", push_nil },
    { "max_cpus", push_parameter, .parameter = NO_VAL },
    { "ntasks_per_socket,ntasks_per_board,boards_per_node", push_parameter, .parameter = NO_VAL16 },
    { "contiguous", push_parameter },
};

/* Returns NULL if rota has no such field. */
static const struct field *begin_access(lua_State *lua, struct submission *submission, struct access *at)
{
    const struct hook *hook = hook_of(lua);
    *at = (struct access){
        lua, hook->arena, hook->call, submission, &submission->spec.resources, luaL_checkstring(lua, 2)
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (text_list_has(fields[i].names, at->name)) {
            at->member = (char *)submission + fields[i].offset;
            at->parameter = fields[i].parameter;
            return &fields[i];
        }
    }
    return NULL;
}

static int push_field(lua_State *lua, const char *table, struct submission *submission)
{
    struct access at;
    const struct field *field = begin_access(lua, submission, &at);
    if (field)
        field->push(&at);
    else
        slurm_table_note_lack(lua, table, at.name);
    return field != NULL;
}

static int read_field(lua_State *lua)
{
    return push_field(lua, "job_desc", &hook_of(lua)->call->request->submission);
}

static int read_job_field(lua_State *lua)
{
    return push_field(lua, "job_rec", lua_touserdata(lua, lua_upvalueindex(1)));
}

static int change_field(lua_State *lua)
{
    struct access at;
    const struct field *field = begin_access(lua, &hook_of(lua)->call->request->submission, &at);
    if (field && field->set) {
        field->set(&at);
        return 0;
    }
    const char *note =
        arena_printf(at.arena, "job_desc.%s cannot be set under rota, so that change was left out", at.name);
    fprintf(stderr, "%s\n", note);
    arena_push(at.arena, &hook_of(lua)->messages, note);
    return 0;
}

void job_desc_push(lua_State *lua)
{
    static const luaL_Reg methods[] = { { "__index", read_field }, { "__newindex", change_field }, { 0 } };
    lua_newtable(lua);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    lua_setmetatable(lua, -2);
}

void job_rec_push(lua_State *lua, const struct job *job)
{
    struct submission *submission = arena_new(hook_of(lua)->arena, struct submission);
    *submission = (struct submission){ *job->spec, .hold = job->hold };
    submission->spec.partition = job_partition(job);
    submission->spec.time_limit_s = maybe_of(job->time_limit_s);
    lua_newtable(lua);
    lua_pushinteger(lua, (lua_Integer)job->id);
    lua_setfield(lua, -2, "job_id");
    lua_pushinteger(lua, (lua_Integer)job_het_id(job));
    lua_setfield(lua, -2, "het_job_id");
    lua_pushinteger(lua, job->het_offset);
    lua_setfield(lua, -2, "het_job_offset");
    lua_newtable(lua);
    lua_pushlightuserdata(lua, submission);
    lua_pushcclosure(lua, read_job_field, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

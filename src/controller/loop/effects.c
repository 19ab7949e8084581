#include "controller/loop/effects.h"

#include "model/container_guard.h"
#include "model/container_spec.h"
#include "os/user_groups.h"
#include "wire/agent_messages.h"
#include "wire/message.h"

#include <string.h>

enum {
    MAX_KEPT_PAYLOAD_BYTES = 256 * 1024
};

enum {
    MAX_RESENT_SCRIPT_BYTES = 2048
};

static bool holds(const struct last_payload *last, struct bytes hash)
{
    return last->hash.data && last->hash.size == hash.size &&
           memcmp(last->hash.data, hash.data, hash.size) == 0;
}

static bool read_payload(struct store *store, struct bytes hash, struct last_payload *last, struct error *err)
{
    if (holds(last, hash))
        return true;
    arena_free(&last->arena);
    bool read = store_read_payload(store, hash, &last->arena, &last->data, err);
    last->hash = read && hash.data
                     ? (struct bytes){ arena_copy(&last->arena, hash.data, hash.size), hash.size }
                     : (struct bytes){ 0 };
    return read;
}

static struct bytes encode_context(const struct job_context *context, struct arena *arena)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(&job_context_codec, context, &encoded);
    return (struct bytes){ arena_copy(arena, buffer_text(&encoded), encoded.size), encoded.size };
}

/* Reads the job's context without its environment. A node that does not run the script needs only the owner's
 * groups, since each step brings its own environment. */
static bool read_bare_context(struct store *store, struct bytes hash, struct last_payload *last,
                              struct error *err)
{
    if (holds(last, hash))
        return true;
    if (!read_payload(store, hash, last, err))
        return false;
    struct job_context *context = codec_decode(&job_context_codec, last->data, &last->arena, NULL);
    if (context) {
        context->environment = (string_vector){ 0 };
        context->items = NULL;
        last->data = encode_context(context, &last->arena);
    }
    return true;
}

static void drop_lost_groups(struct launch *launch, const u32_vector *listed, struct arena *arena)
{
    struct job_context *context = codec_decode(&job_context_codec, launch->context, arena, NULL);
    if (!context)
        return;
    struct job_spec *spec = arena_copy(arena, launch->job.spec, sizeof *spec);
    groups_narrow(arena, listed, &spec->unlisted_groups, &spec->gid, &context->groups);
    launch->job.spec = spec;
    launch->context = encode_context(context, arena);
}

static void add_variables(struct launch *launch, const string_vector *variables, struct arena *arena)
{
    struct job_context *context = codec_decode(&job_context_codec, launch->context, arena, NULL);
    if (!context)
        return;
    vector_each (entry, variables)
        arena_push(arena, &context->environment, *entry);
    launch->context = encode_context(context, arena);
}

static void guard_container(struct launch *launch, struct arena *arena)
{
    const struct job_context *context = codec_decode(&job_context_codec, launch->context, arena, NULL);
    if (context && container_spec_is_wanted(&context->environment))
        launch->script = (struct bytes){ CONTAINER_GUARD_SCRIPT, strlen(CONTAINER_GUARD_SCRIPT) };
}

static bool read_whole_context(struct effect_packer *packer, struct launch *launch, struct arena *arena,
                               struct error *err)
{
    if (!launch->job.spec->has_items) {
        bool is_read = read_payload(packer->store, launch->job.spec->context_hash, &packer->context, err);
        launch->context = packer->context.data;
        return is_read;
    }
    const struct job_context *context;
    if (!item_cache_context_for(packer->items, packer->store, &launch->job, arena, &context, err))
        return false;
    launch->context = context ? encode_context(context, arena) : (struct bytes){ 0 };
    return true;
}

static bool pack_launch(struct effect_packer *packer, const struct launch_effect *effect,
                        struct buffer *frames, struct error *err)
{
    struct launch launch = {
        .desired = effect->desired, .job = *effect->job, .alloc = effect->alloc, .array = effect->array
    };
    const struct job_spec *spec = effect->job->spec;
    AUTO_ARENA struct arena arena = { 0 };
    if (effect->alloc == 0 && spec->kind == JOB_BATCH) {
        if (!read_payload(packer->store, spec->script_hash, &packer->script, err) ||
            !read_whole_context(packer, &launch, &arena, err))
            return false;
        /* A small script is sent anyway, since the agent would have to encode the launch again. */
        bool sends_hash = effect->agent_has_script && packer->script.data.size > MAX_RESENT_SCRIPT_BYTES;
        launch.script = sends_hash ? spec->script_hash : packer->script.data;
        if (effect->variables.count)
            add_variables(&launch, &effect->variables, &arena);
        /* Containers came in the same release as folded launches. */
        if (!effect->may_fold)
            guard_container(&launch, &arena);
    } else {
        if (!read_bare_context(packer->store, spec->context_hash, &packer->bare_context, err))
            return false;
        launch.context = packer->bare_context.data;
    }
    if (effect->owner_groups.count)
        drop_lost_groups(&launch, &effect->owner_groups, &arena);
    if (effect->may_fold && effect->alloc)
        launch_folder_fold(&packer->folder, &launch, &arena);
    message_encode(MSG_LAUNCH, &launch, frames);
    return true;
}

bool effects_pack(struct effect_packer *packer, const struct effect *effect, struct buffer *frames,
                  struct error *err)
{
    if (effect->kind == EFFECT_LAUNCH)
        return pack_launch(packer, &effect->launch, frames, err);
    if (effect->kind == EFFECT_DESIRED_STATE)
        message_encode(MSG_DESIRED_STATE, &effect->desired, frames);
    else if (effect->kind == EFFECT_SIGNAL)
        message_encode(MSG_RUN_SIGNAL, &effect->signal, frames);
    else
        message_encode(MSG_EXIT_ACK, &effect->ack, frames);
    return true;
}

static void trim(struct last_payload *last)
{
    if (last->data.data && last->data.size <= MAX_KEPT_PAYLOAD_BYTES)
        return;
    arena_free(&last->arena);
    *last = (struct last_payload){ 0 };
}

void effects_trim_packer(struct effect_packer *packer)
{
    trim(&packer->script);
    trim(&packer->context);
    trim(&packer->bare_context);
    launch_folder_clear(&packer->folder);
}

void effects_free_packer(struct effect_packer *packer)
{
    arena_free(&packer->script.arena);
    arena_free(&packer->context.arena);
    arena_free(&packer->bare_context.arena);
}

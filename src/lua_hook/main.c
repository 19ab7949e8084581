/* rota-lua-hook: runs a site's job_submit.lua on one submission or update. It is a program of its own, so
 * that a script that hangs or crashes cannot harm the controller. */
#include "base/text.h"
#include "lua_hook/hook.h"
#include "model/hook_edits.h"
#include "model/limits.h"
#include "os/files.h"

#include <fcntl.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Takes the script's path, and returns what slurm_job_submit or slurm_job_modify returns. */
static int run_script(lua_State *lua)
{
    luaL_openlibs(lua);
    slurm_table_open(lua);
    if (luaL_loadfile(lua, lua_tostring(lua, 1)) != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 0);
    if (hook_of(lua)->call->changes) {
        update_run(lua);
        return 1;
    }
    if (lua_getglobal(lua, "slurm_job_submit") != LUA_TFUNCTION)
        return luaL_error(lua, "it defines no function slurm_job_submit");
    job_desc_push(lua);
    part_list_push(lua);
    lua_pushinteger(lua, hook_of(lua)->call->request->submission.spec.uid);
    lua_call(lua, 3, 1);
    int result = lua_gettop(lua);
    job_desc_store_environment(lua);
    lua_settop(lua, result);
    return 1;
}

static const char *explain_failure(const struct hook *hook, const char *cause)
{
    if (!hook->lacking.count)
        return arena_strdup(hook->arena, cause);
    return arena_printf(hook->arena, "%s; it had read %s, which rota does not have", cause,
                        text_join(hook->arena, &hook->lacking, ", "));
}

static const char *explain_refusal(lua_State *lua, lua_Integer code)
{
    const struct hook *hook = hook_of(lua);
    /* An error has room for only so much, and a script gives its reason last. */
    string_vector last = hook->messages;
    size_t size = strlen(text_join(hook->arena, &last, " "));
    for (; last.count > 1 && size > LUA_REFUSAL_BYTES; last.count--)
        size -= strlen(*last.items++) + 1;
    if (last.count)
        return text_join(hook->arena, &last, " ");
    return arena_strdup(hook->arena,
                        text_or(slurm_table_error_name(lua, code), "it gave no reason; ask an operator"));
}

static struct lua_answer decide(lua_State *lua, const char *script)
{
    struct hook *hook = hook_of(lua);
    lua_pushcfunction(lua, run_script);
    lua_pushstring(lua, script);
    if (lua_pcall(lua, 1, 1, 0) != LUA_OK)
        return (struct lua_answer){ .failure = explain_failure(
                                        hook, text_or(lua_tostring(lua, -1), "it raised an error")) };
    /* As in Slurm, a script that returns no number accepts the job. */
    if (lua_tonumber(lua, -1) != 0)
        return (struct lua_answer){ .refusal = explain_refusal(lua, lua_tointeger(lua, -1)) };
    if (hook->call->changes)
        return (struct lua_answer){ .changes = hook->call->changes };
    struct submit_request *request = hook->call->request;
    request->submission.spec.warnings.capacity = 0;
    vector_each (message, &hook->messages)
        arena_push(hook->arena, &request->submission.spec.warnings,
                   arena_printf(hook->arena, HOOK_EDITS_MESSAGE "%s", *message));
    return (struct lua_answer){ request };
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer input = { 0 };
    AUTO_BUFFER struct buffer output = { 0 };
    struct hook hook = { &arena };
    if (argc == 2 && fcntl(LUA_ANSWER_FD, F_SETFD, FD_CLOEXEC) == 0 &&
        fd_read_all(STDIN_FILENO, "the call", 2 * LIMIT_MESSAGE_BYTES, &input, &(struct error){ 0 }))
        hook.call = codec_decode(&lua_call_codec, buffer_bytes(&input), &arena, NULL);
    lua_State *lua = hook.call && hook.call->request ? luaL_newstate() : NULL;
    if (!lua) {
        fputs(LUA_HOOK_PROGRAM ": only the controller runs this program; set JobSubmitPlugins=lua\n", stderr);
        return EXIT_FAILURE;
    }
    *(struct hook **)lua_getextraspace(lua) = &hook;
    struct lua_answer answer = decide(lua, argv[1]);
    codec_encode(&lua_answer_codec, &answer, &output);
    lua_close(lua);
    return fd_write_all(LUA_ANSWER_FD, output.data, output.size) ? EXIT_SUCCESS : EXIT_FAILURE;
}

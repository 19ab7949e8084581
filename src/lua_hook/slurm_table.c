/* This file makes the table `slurm`, which holds the constants and the functions that scripts expect. */
#include "base/duration.h"
#include "base/text.h"
#include "lua_hook/hook.h"

#include <stdio.h>

enum {
    FIRST_MADE_UP_CODE = 10000
};

static const struct {
    const char *name;
    int64_t value;
} constants[] = {
    { "SUCCESS", 0 },
    { "ERROR", -1 },
    { "FAILURE", -1 },
    { "NO_VAL", NO_VAL },
    { "NO_VAL16", NO_VAL16 },
    { "NO_VAL8", 254 },
    { "INFINITE", INFINITE },
    { "NICE_OFFSET", NICE_OFFSET },
    { "JOB_SHARED_NONE", 0 },
    { "JOB_SHARED_OK", 1 },
    { "JOB_SHARED_USER", 2 },
    { "JOB_SHARED_MCS", 3 },
    { "MAIL_JOB_BEGIN", 1 },
    { "MAIL_JOB_END", 2 },
    { "MAIL_JOB_FAIL", 4 },
    { "MAIL_JOB_REQUEUE", 8 },
    { "ESLURM_ACCESS_DENIED", 2002 },
    { "ESLURM_INVALID_NODE_COUNT", 2006 },
    { "ESLURM_JOB_MISSING_SIZE_SPECIFICATION", 2008 },
    { "ESLURM_INVALID_ACCOUNT", 2045 },
    { "ESLURM_INVALID_LICENSES", 2048 },
    { "ESLURM_ACCOUNTING_POLICY", 2050 },
    { "ESLURM_INVALID_TIME_LIMIT", 2051 },
    { "ESLURM_MISSING_TIME_LIMIT", 8000 },
};

/* The last line serves scripts that were written for Lua 5.1. */
static const char functions_in_lua[] =
    "function slurm.log_user(...) slurm.user_msg(string.format(...)) end\n"
    "function slurm.log_info(...) slurm.error(string.format(...)) end\n"
    "function slurm.log(level, text) if level < 1 then slurm.error(text) end end\n"
    "slurm.log_error = slurm.log_info\n"
    "for _, level in ipairs{'verbose', 'debug', 'debug2', 'debug3', 'debug4'} do\n"
    "    slurm['log_' .. level] = function() end\n"
    "end\n"
    "unpack, loadstring, table.getn = table.unpack, load, rawlen\n";

int64_t slurm_table_minutes(int64_t seconds)
{
    return seconds >= DURATION_UNLIMITED ? INFINITE : (seconds + 59) / 60;
}

static int tell_user(lua_State *lua)
{
    struct hook *hook = hook_of(lua);
    arena_push(hook->arena, &hook->messages, arena_strdup(hook->arena, luaL_checkstring(lua, 1)));
    return 0;
}

static int write_log(lua_State *lua)
{
    fprintf(stderr, "%s\n", luaL_checkstring(lua, 1));
    return 0;
}

static int parse_minutes(lua_State *lua)
{
    int64_t seconds;
    bool is_valid = duration_parse(luaL_checkstring(lua, 1), &seconds, &(struct error){ 0 });
    lua_pushinteger(lua, is_valid ? slurm_table_minutes(seconds) : NO_VAL);
    return 1;
}

void slurm_table_note_lack(lua_State *lua, const char *table, const char *field)
{
    struct hook *hook = hook_of(lua);
    const char *name = arena_printf(hook->arena, "%s.%s", table, field);
    if (strings_contain(&hook->lacking, name))
        return;
    arena_push(hook->arena, &hook->lacking, name);
    fprintf(stderr, "the script read %s, which rota does not have, and got nil\n", name);
}

static int read_lacking(lua_State *lua)
{
    const char *field = luaL_tolstring(lua, 2, NULL);
    if (!text_list_has(lua_tostring(lua, lua_upvalueindex(2)), field))
        slurm_table_note_lack(lua, lua_tostring(lua, lua_upvalueindex(1)), field);
    return 0;
}

static void set_reader(lua_State *lua, const char *table, const char *optional, lua_CFunction reader)
{
    lua_newtable(lua);
    lua_pushstring(lua, table);
    lua_pushstring(lua, optional);
    lua_pushcclosure(lua, reader, 2);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

void slurm_table_watch_lacks(lua_State *lua, const char *table, const char *optional)
{
    set_reader(lua, table, optional, read_lacking);
}

/* Slurm has hundreds of error codes, and each of them refuses the job. So a code is made up for any name. */
static int read_missing_constant(lua_State *lua)
{
    static lua_Integer next_code = FIRST_MADE_UP_CODE;
    const char *name = luaL_checkstring(lua, 2);
    if (!text_after(name, "ESLURM"))
        return read_lacking(lua);
    lua_pushinteger(lua, next_code);
    lua_setfield(lua, 1, name);
    lua_pushinteger(lua, next_code++);
    return 1;
}

const char *slurm_table_error_name(lua_State *lua, lua_Integer code)
{
    if (lua_getglobal(lua, "slurm") != LUA_TTABLE)
        return NULL;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING && text_after(lua_tostring(lua, -2), "ESLURM") &&
            lua_tointeger(lua, -1) == code)
            return lua_tostring(lua, -2);
    }
    return NULL;
}

void slurm_table_open(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        { "user_msg", tell_user }, { "error", write_log }, { "time_str2mins", parse_minutes }, { 0 }
    };
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 0);
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        lua_pushinteger(lua, constants[i].value);
        lua_setfield(lua, -2, constants[i].name);
    }
    lua_pushnumber(lua, NO_VAL64);
    lua_setfield(lua, -2, "NO_VAL64");
    lua_pushnumber(lua, NO_VAL64);
    lua_setfield(lua, -2, "INFINITE64");
    lua_pushnumber(lua, MEM_PER_CPU);
    lua_setfield(lua, -2, "MEM_PER_CPU");
    lua_pushstring(lua, hook_of(lua)->call->cluster_name);
    lua_setfield(lua, -2, "CLUSTER_NAME");
    set_reader(lua, "slurm", NULL, read_missing_constant);
    lua_setglobal(lua, "slurm");
    if (luaL_dostring(lua, functions_in_lua))
        lua_error(lua);
}

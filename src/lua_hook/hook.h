/* hook.h: the state of one run of job_submit.lua, and the tables that the script sees. */
#pragma once

#include "wire/lua_messages.h"

#include <lauxlib.h>

/* Slurm marks a number that was not given with one of these, according to the number's width. */
#define NO_VAL INT64_C(0xfffffffe)
#define NO_VAL16 INT64_C(0xfffe)
#define INFINITE INT64_C(0xffffffff)
/* Lua's integers are signed, so these two are floats, as they are under Slurm. */
#define NO_VAL64 0x1p64
#define MEM_PER_CPU 0x1p63
#define NICE_OFFSET INT64_C(0x80000000)

struct hook {
    struct arena *arena;
    struct lua_call *call;
    string_vector messages; /* These are for the submitter. */
    string_vector lacking;  /* The fields that the script has read and rota does not have. */
};

static inline struct hook *hook_of(lua_State *lua)
{
    return *(struct hook **)lua_getextraspace(lua);
}

/* Defines the global table `slurm`. */
void slurm_table_open(lua_State *lua);
/* Returns the name that `slurm` has for an error code, or NULL. */
const char *slurm_table_error_name(lua_State *lua, lua_Integer code);
/* Records and logs that the script has read TABLE.FIELD, which rota does not have. */
void slurm_table_note_lack(lua_State *lua, const char *table, const char *field);
/* Makes the table on top of the stack report the reading of any field that it lacks. `optional` lists, with
 * commas, the fields that are rightly nil at times. */
void slurm_table_watch_lacks(lua_State *lua, const char *table, const char *optional);
/* Converts a time limit to Slurm's minutes. */
int64_t slurm_table_minutes(int64_t seconds);

/* Pushes `job_desc`, through which the script reads and changes the request. */
void job_desc_push(lua_State *lua);
/* Copies the script's changes of job_desc.environment to the request. */
void job_desc_store_environment(lua_State *lua);
/* Pushes `job_rec`, which shows an existing job and cannot be changed. */
void job_rec_push(lua_State *lua, const struct job *job);
/* Calls slurm_job_modify for each job of an update, until one refuses. Leaves the last result on the stack,
 * and the script's amendments in the call's `changes`. */
void update_run(lua_State *lua);
void part_list_push(lua_State *lua);

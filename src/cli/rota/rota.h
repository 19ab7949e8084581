/* rota.h: declares rota's own verbs, such as `rota up`. rota.c has the table that names them. */
#pragma once

#include "cli/common/verb.h"

int rota_main(struct invocation *cmd);

int rota_up(struct invocation *cmd);
int rota_down(struct invocation *cmd);
int rota_supervise(struct invocation *cmd);
int rota_status(struct invocation *cmd);
int rota_doctor(struct invocation *cmd);
int rota_env(struct invocation *cmd);
int rota_token(struct invocation *cmd);
int rota_join(struct invocation *cmd);
int rota_leave(struct invocation *cmd);
int rota_gpus(struct invocation *cmd);
int rota_members(struct invocation *cmd);
int rota_remove(struct invocation *cmd);
int rota_confirm(struct invocation *cmd);
int rota_pool(struct invocation *cmd);
int rota_backup(struct invocation *cmd);
int rota_restore(struct invocation *cmd);
int rota_api_token(struct invocation *cmd);
int rota_events(struct invocation *cmd);
int rota_rerun(struct invocation *cmd);
int rota_audit(struct invocation *cmd);
int rota_check(struct invocation *cmd);
int rota_shrink(struct invocation *cmd);
int rota_grow(struct invocation *cmd);

/* Prints how to reach the cluster in `dir`, unless the commands would find it already. */
void rota_advise_env(struct arena *arena, const char *dir);

/* rota.h: rota's own verbs. */
#pragma once

#include "cli/verb.h"

int rota_main(struct invocation *run);

int rota_up(struct invocation *run);
int rota_down(struct invocation *run);
int rota_supervise(struct invocation *run);
int rota_status(struct invocation *run);
int rota_doctor(struct invocation *run);
int rota_env(struct invocation *run);
int rota_token(struct invocation *run);
int rota_join(struct invocation *run);
int rota_leave(struct invocation *run);
int rota_members(struct invocation *run);
int rota_remove(struct invocation *run);
int rota_confirm(struct invocation *run);
int rota_pool(struct invocation *run);

/* Says how to reach the cluster in `dir`, unless the commands will do so as things are. */
void rota_advise_env(struct arena *arena, const char *dir);

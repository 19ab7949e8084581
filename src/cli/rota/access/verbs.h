/* verbs.h: declares the verbs that give a job's owner a way into the running job. */
#pragma once

#include "cli/common/verb.h"

int rota_exec(struct invocation *cmd);
int rota_connect(struct invocation *cmd);
int rota_ssh_config(struct invocation *cmd);

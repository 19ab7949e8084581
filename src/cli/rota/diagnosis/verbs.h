/* verbs.h: declares rota's verbs for following jobs and explaining them. */
#pragma once

#include "cli/common/verb.h"

int rota_why(struct invocation *cmd);
int rota_usage(struct invocation *cmd);
int rota_report(struct invocation *cmd);
int rota_logs(struct invocation *cmd);
int rota_wait(struct invocation *cmd);

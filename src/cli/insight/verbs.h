/* verbs.h: rota's verbs for watching jobs and understanding them. */
#pragma once

#include "cli/verb.h"

int rota_why(struct invocation *run);
int rota_usage(struct invocation *run);
int rota_report(struct invocation *run);
int rota_logs(struct invocation *run);
int rota_wait(struct invocation *run);

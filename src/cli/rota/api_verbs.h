/* api_verbs.h: rota's verbs for programs. */
#pragma once

#include "cli/common/verb.h"

int rota_api_token(struct invocation *cmd);
int rota_events(struct invocation *cmd);

/* verbs.h: rota's verbs for programs. */
#pragma once

#include "cli/verb.h"

int rota_api_token(struct invocation *run);
int rota_events(struct invocation *run);

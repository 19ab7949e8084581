/* verbs.h: rota's verbs for watching jobs and understanding them. */
#pragma once

#include "cli/rota/rota.h"

#include <jansson.h>

int rota_why(struct invocation *run);
int rota_usage(struct invocation *run);
int rota_report(struct invocation *run);
int rota_logs(struct invocation *run);
int rota_wait(struct invocation *run);

enum {
    VERB_FAILED = 1,
    VERB_MISUSED = 2,
};

/* Prints the value on stdout, and takes it. */
void verbs_print_json(json_t *value);

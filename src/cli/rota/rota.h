/* rota.h: rota's own verbs. */
#pragma once

#include "cli/command.h"

int rota_main(struct invocation *run);

int rota_up(struct invocation *run);
int rota_down(struct invocation *run);
int rota_supervise(struct invocation *run);
int rota_status(struct invocation *run);
int rota_env(struct invocation *run);
int rota_token(struct invocation *run);
int rota_join(struct invocation *run);
int rota_leave(struct invocation *run);
int rota_members(struct invocation *run);
int rota_remove(struct invocation *run);

/* The row for --dir, where the options go into a `struct request`. */
#define ROTA_DIR_OPTION(member)                                             \
    {                                                                       \
        .name = "dir", .arg = "FOLDER", OPTION_SETS(request, member),       \
        .help = "the state folder; by default ROTA_DIR, or the usual place" \
    }

struct verb_usage {
    const char *summary;
    struct option_table options;
    const char *operands; /* As --help shows them: "JOB...". NULL if it takes none. */
};

/* Reads a verb's options into `target`, leaves its operands as the run's words, and answers --help. False if
 * the verb should return *status. */
bool rota_parse(struct invocation *run, const struct verb_usage *usage, void *target, int *status);
/* Says how to reach the cluster in `dir`, unless the commands will do so as things are. */
void rota_advise_env(struct arena *arena, const char *dir);
/* A word that a shell reads back as the text. */
const char *rota_shell_word(struct arena *arena, const char *text);

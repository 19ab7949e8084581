/* verbs.h: connects the parts of scontrol. The function for a verb takes the words after the verb, and
 * returns the exit status. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/scontrol/show.h"
#include "cli/slurm/terms.h"
#include "model/job_command.h"
#include "wire/message.h"

struct scontrol {
    struct invocation *cmd;
    struct scontrol_view view;
    const char *clusters;
    bool quiet, help, version;
};

/* A key and its value, which come from one word, as in "JobId=12", or from two, as in "job 12". */
struct assignment {
    const char *key, *value;
};

typedef VECTOR(struct assignment) assignment_vector;

/* Prints the error with Slurm's phrase for it, and returns 1. */
int scontrol_fail(const struct scontrol *control, const struct error *err);
/* Makes one request as client_call does, on a new connection. */
void *scontrol_call(const struct scontrol *control, enum message_kind kind, const void *request,
                    enum message_kind reply_kind, struct error *err);

/* Adds each job id among the words to the filter. Fails if there is no id. */
bool scontrol_read_job_ids(struct arena *arena, const string_vector *words, struct job_filter *filter,
                           struct error *err);
/* Sends the command and reports each job that it could not be applied to. */
int scontrol_send_job_command(const struct scontrol *control, const struct job_command *command);
int scontrol_change_jobs(const struct scontrol *control, enum job_verb verb, const string_vector *words);
int scontrol_write(const struct scontrol *control, const string_vector *words);

int scontrol_notify(const struct scontrol *control, const string_vector *words);
int scontrol_top(const struct scontrol *control, const string_vector *words);
int scontrol_list_pids(const struct scontrol *control, const string_vector *words);
int scontrol_update_steps(const struct scontrol *control, const assignment_vector *assignments);

/* Makes a request whose only reply is that it was done. */
int scontrol_send(const struct scontrol *control, enum message_kind kind, const void *request);
int scontrol_update_nodes(const struct scontrol *control, const assignment_vector *assignments);
int scontrol_reboot(const struct scontrol *control, const string_vector *words);
int scontrol_cancel_reboot(const struct scontrol *control, const string_vector *words);

int scontrol_create(const struct scontrol *control, const string_vector *words);
int scontrol_delete(const struct scontrol *control, const string_vector *words);
int scontrol_update(const struct scontrol *control, const string_vector *words);
int scontrol_update_jobs(const struct scontrol *control, const assignment_vector *assignments);

/* Whether `scontrol show` with this entity only transforms host lists, and so needs no cluster. */
bool scontrol_is_host_entity(const char *entity);
int scontrol_show_hosts(const struct scontrol *control, const string_vector *words);

int reservations_create(const struct scontrol *control, const string_vector *words);
int reservations_delete(const struct scontrol *control, const char *name);
int reservations_update(const struct scontrol *control, const assignment_vector *assignments);

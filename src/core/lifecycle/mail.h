/* mail.h: deciding when to send the mail that --mail-type asks for. The controller sends it. */
#pragma once

#include "core/lifecycle/state.h"

/* Asks for mail about the event, if the user wants it and it has not been sent. An array sends one mail for
 * all of its tasks, unless the user asked for ARRAY_TASKS. */
void mail_note(struct core *core, struct live_job *job, enum mail_event event);
/* Asks for the mail about a job's end. `array_ends` says that the job is its array's last live member. */
void mail_note_ending(struct core *core, struct live_job *job, bool array_ends);
/* Asks for the warnings about a running job's time limit that are due, and sets the job's timer for the
 * next. */
void mail_follow_time_limit(struct core *core, struct live_job *job);

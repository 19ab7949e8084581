/* mail.h: the functions of mail.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Sends mail about the event, if it was asked for and is not left to the array's summary. */
void mail_note(struct core *core, struct live_job *job, enum mail_event event);
void mail_note_ending(struct core *core, struct live_job *job, bool array_ends);
/* Sends the warnings of a running job's time limit that are due, and sets its timer for the next. */
void mail_follow_time_limit(struct core *core, struct live_job *job);

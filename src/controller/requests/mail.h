/* mail.h: mail about jobs, sent on threads of its own.
 *
 * MailProg is run as Slurm runs it, as `PROGRAM -s SUBJECT ADDRESS`. The subjects are Slurm's too, since
 * people filter on them. */
#pragma once

#include "controller/loop/state.h"

void mail_open(struct controller *controller);
void mail_close(struct controller *controller); /* Waits until every mail has been sent. */
void mail_send(struct controller *controller, const struct mail_effect *mail);

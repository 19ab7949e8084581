/* logins.h: adopts its owner's ssh logins into a job, at the request of pam_rota_adopt.so. */
#pragma once

#include "node/exec/child.h"

/* A zeroed struct adopts nothing. */
struct logins {
    char *path; /* The socket's path, or NULL unless the shepherd is listening. */
    int fd;
    bool has_adopted;
};

/* Starts listening, if the site asks for that. A failure is logged, and leaves the owner's logins refused. */
void logins_open(struct logins *logins, const struct job_place *place);
struct pollfd logins_pollfd(const struct logins *logins);
/* A frozen job turns the login away, because it would freeze the process of sshd too. */
void logins_adopt_one(struct logins *logins, const struct job_place *place, bool is_frozen);
/* Stops listening, and kills the logins. Returns true until their last process has gone. */
bool logins_end(struct logins *logins, const struct job_place *place);

/* login_protocol.h: how pam_rota_adopt.so and a job's shepherd talk. The module is loaded into sshd, so it
 * links none of rota's libraries, and the protocol is plain text.
 *
 * While a job runs, its shepherd listens on SPOOL/logins/UID.JOB.ATTEMPT. The shepherd adopts whichever
 * process connects, writes lines, and closes. A line is either a NAME=VALUE for the login's environment, or
 * the path of the mount namespace to enter. An empty answer is a refusal. */
#pragma once

#define LOGINS_FOLDER "logins"
#define LOGIN_ANSWER_MAX_BYTES 8192

/* commands.h: declares Slurm's commands for accounts, fair share, priorities and usage reports. */
#pragma once

#include "cli/common/command.h"

int sacctmgr_main(struct invocation *cmd);
int sprio_main(struct invocation *cmd);
int sreport_main(struct invocation *cmd);
int sshare_main(struct invocation *cmd);

/* commands.h: declares the entry points of the commands of Grid Engine and PBS. Where both dialects have a
 * command of the same name, cli/dialect.c chooses between them. */
#pragma once

#include "cli/qsub/cluster_cache.h"

/* Returns the dialect in which qsub would read these options, if no script gave a hint. */
enum dialect qsub_dialect_of_options(const struct invocation *cmd, struct cluster_cache *cache);

int qalter_main(struct invocation *cmd);
int qdel_main(struct invocation *cmd);
int qhold_main(struct invocation *cmd);
int qrls_main(struct invocation *cmd);
int qselect_main(struct invocation *cmd);
int qstat_main(struct invocation *cmd);
int qsub_main(struct invocation *cmd);

/* Only Grid Engine has these commands. */
int qacct_main(struct invocation *cmd);
int qconf_main(struct invocation *cmd);
int qhost_main(struct invocation *cmd);
int qlogin_main(struct invocation *cmd);
int qmod_main(struct invocation *cmd);
int qrsh_main(struct invocation *cmd);

/* Only PBS has these commands. */
int pbsnodes_main(struct invocation *cmd);
int qsig_main(struct invocation *cmd);

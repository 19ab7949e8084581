/* front.h: the commands of Grid Engine and PBS. Where both have one of a name, front.c chooses between them.
 */
#pragma once

#include "cli/command.h"

int qalter_main(struct invocation *run);
int qdel_main(struct invocation *run);
int qhold_main(struct invocation *run);
int qrls_main(struct invocation *run);
int qselect_main(struct invocation *run);
int qstat_main(struct invocation *run);
int qsub_main(struct invocation *run);

/* Grid Engine's alone. */
int qacct_main(struct invocation *run);
int qconf_main(struct invocation *run);
int qhost_main(struct invocation *run);
int qlogin_main(struct invocation *run);
int qmod_main(struct invocation *run);
int qrsh_main(struct invocation *run);

/* PBS's alone. */
int pbsnodes_main(struct invocation *run);
int qsig_main(struct invocation *run);

/* mpi_mode.h: defines the protocols that a step offers to MPI ranks, which srun's --mpi chooses. */
#pragma once

#include "base/error.h"

/* These values are sent to nodes, so their numbers must never change. */
enum mpi_mode {
    MPI_MODE_AUTO = 0, /* The step serves whichever protocol the ranks use. */
    MPI_MODE_NONE = 1,
    MPI_MODE_PMI2 = 2, /* This mode serves PMI-1 too. */
    MPI_MODE_PMIX = 3,
};

/* Also accepts names with a version, such as "pmix_v4". The caller must handle "list" before it calls this
 * function. */
bool mpi_mode_parse(const char *name, enum mpi_mode *mode, struct error *err);
bool mpi_has_pmix(void); /* PMIx can be left out of a build. */
/* Returns the text that --mpi=list prints. */
const char *mpi_mode_list(void);

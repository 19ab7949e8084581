/* mpi_mode.h: which protocols a step offers to MPI ranks, as chosen by srun's --mpi. */
#pragma once

#include "base/error.h"

/* These cross the wire, so a number never changes its meaning. */
enum mpi_mode {
    MPI_MODE_AUTO = 0, /* Whichever the ranks turn out to speak. */
    MPI_MODE_NONE = 1,
    MPI_MODE_PMI2 = 2, /* PMI-1 too. */
    MPI_MODE_PMIX = 3,
};

/* Also takes names with a version, such as "pmix_v4". "list" is for the caller to notice first. */
bool mpi_mode_parse(const char *name, enum mpi_mode *mode, struct error *err);
bool mpi_has_pmix(void); /* It can be left out of a build. */
/* What --mpi=list prints. */
const char *mpi_mode_list(void);

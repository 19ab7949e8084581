#include "model/mpi_mode.h"

#include "base/number.h"
#include "base/text.h"

static bool names_pmix(const char *name)
{
    const char *version = text_after(name, "pmix_v");
    uint32_t number;
    return text_equal(name, "pmix") || (version && number_parse_u32(version, &number));
}

bool mpi_mode_parse(const char *name, enum mpi_mode *mode, struct error *err)
{
    if (text_equal(name, "auto"))
        *mode = MPI_MODE_AUTO;
    /* "openmpi" is Slurm's old name for none. */
    else if (text_equal(name, "none") || text_equal(name, "openmpi"))
        *mode = MPI_MODE_NONE;
    else if (text_equal(name, "pmi2"))
        *mode = MPI_MODE_PMI2;
    else if (names_pmix(name))
        *mode = MPI_MODE_PMIX;
    else
        return error_set(err, ERR_UNSUPPORTED,
                         "there is no MPI type \"%s\"; leave it out, or choose pmix, pmi2 or none", name);
    return true;
}

bool mpi_has_pmix(void)
{
#ifdef ROTA_WITHOUT_PMIX
    return false;
#else
    return true;
#endif
}

const char *mpi_mode_list(void)
{
    return mpi_has_pmix() ? "MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n"
                          : "MPI plugin types are...\n\tnone\n\tpmi2\n";
}

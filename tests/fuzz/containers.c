/* These targets fuzz the parsers of the variables that describe a container, and of SIF files. */
#include "base/text.h"
#include "fuzz.h"
#include "model/container_spec.h"
#include "node/container/sif.h"
#include "os/files.h"

#include <sys/mman.h>

/* Each line is one variable. */
FUZZ(containers, "PYXIS_CONTAINER_IMAGE=me@host#a/b:1\nPYXIS_CONTAINER_MOUNTS=/a:/b:ro+x,tmpfs:/c,.\n"
                 "PYXIS_CONTAINER_NAME=box:exec\nPYXIS_CONTAINER_ENV=A,B\nPYXIS_CONTAINER_READONLY=1\n")
{
    string_vector environment = text_split(arena, text, "\n");
    struct container_spec spec;
    if (container_spec_parse(arena, &environment, &spec, err) && spec.image)
        container_image_is_path(spec.image);
}

FUZZ(sif_files, "oci-config.json", "{\"WorkingDir\":\"/app\"}")
{
    AUTO_CLOSE int fd = memfd_create("image", MFD_CLOEXEC);
    if (fd_write_all(fd, text, size))
        sif_work_dir(arena, fd);
}

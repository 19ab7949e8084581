/* All targets are in one program, since linking takes longer than a short session of fuzzing. FUZZ_TARGET
 * chooses a target, and without that variable the program lists the targets. The seeds are written into the
 * folder FUZZ_CORPUS. */
#include "fuzz.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static VECTOR(struct fuzz_target) targets;
static const struct fuzz_target *chosen;

void fuzz_register(struct fuzz_target target)
{
    vector_push(&targets, target);
}

static void write_seeds(const char *folder)
{
    for (size_t i = 0; chosen->seeds[i]; i++) {
        AUTO_FREE char *path = xasprintf("%s/seed-%zu", folder, i);
        FILE *file = fopen(path, "we");
        if (!file || fputs(chosen->seeds[i], file) < 0 || fclose(file) < 0) {
            perror(path);
            exit(2);
        }
    }
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
    const char *name = getenv("FUZZ_TARGET"), *corpus = getenv("FUZZ_CORPUS");
    vector_each (target, &targets) {
        if (!name)
            puts(target->name);
        else if (text_equal(target->name, name))
            chosen = target;
    }
    if (name && !chosen)
        fprintf(stderr, "there is no target \"%s\"; they are named in tests/fuzz\n", name);
    if (!chosen)
        exit(name ? 2 : 0);
    if (corpus)
        write_seeds(corpus);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The text gets a block of its own, so that ASan sees any read beyond the NUL. */
    AUTO_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);
    AUTO_ARENA struct arena arena = { 0 };
    chosen->run(text, size, &arena, &(struct error){ 0 });
    return 0;
}

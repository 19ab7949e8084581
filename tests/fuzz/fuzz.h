/* fuzz.h: libFuzzer targets that register themselves, each with the inputs that it starts from.
 *
 *   FUZZ(sizes, "1.5G", "300") { size_parse(text, MIB, &(uint64_t){ 0 }, err); }
 *
 * The body gets `size` bytes of `text` with a NUL after them, an arena, and an error to fill. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <assert.h>

#define UNUSED __attribute__((unused))

struct fuzz_target {
    const char *name;
    void (*run)(const char *text, size_t size, struct arena *arena, struct error *err);
    const char *const *seeds; /* The list ends with NULL. */
};

void fuzz_register(struct fuzz_target target);

#define FUZZ(name, ...)                                                                          \
    static void fuzz_##name(const char *text, size_t size, struct arena *arena, struct error *); \
    __attribute__((constructor)) static void register_##name(void)                               \
    {                                                                                            \
        static const char *const seeds[] = { __VA_ARGS__, NULL };                                \
        fuzz_register((struct fuzz_target){ #name, fuzz_##name, seeds });                        \
    }                                                                                            \
    static void fuzz_##name(const char *text, UNUSED size_t size, UNUSED struct arena *arena,    \
                            UNUSED struct error *err)

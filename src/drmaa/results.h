/* results.h: hands results to the library's caller: codes with their diagnoses, texts and lists. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "drmaa/drmaa.h"

/* A buffer of the caller's. `text` may be NULL. */
struct text_out {
    char *text;
    size_t size;
};

/* Every function of the standard names its last two parameters in this way. */
#define DIAGNOSIS ((struct text_out){ diagnosis, diagnosis_size })

/* A text that is too long is cut between two characters. */
void result_copy(struct text_out out, const char *text);
void result_describe(struct text_out out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes the diagnosis, and evaluates to `code`. It is a macro so that static analysers can see the code. */
#define result_fail(out, code, ...) (result_describe(out, __VA_ARGS__), code)
#define result_lacks(out, what) result_fail(out, DRMAA_ERRNO_INVALID_ARGUMENT, "%s is NULL; pass one", what)
/* Writes the error's text, and returns the code that is nearest in meaning. */
int result_of_error(struct text_out out, const struct error *err);

/* Each of these returns a list of copies, which the library's caller releases. */
drmaa_attr_names_t *result_names(const string_vector *items);
drmaa_attr_values_t *result_values(const string_vector *items);
drmaa_job_ids_t *result_job_ids(const string_vector *items);

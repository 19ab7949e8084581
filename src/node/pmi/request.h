/* request.h: the syntax of PMI-1 and PMI-2. No I/O.
 *
 *   PMI-1   cmd=put key=a value=b\n
 *   PMI-2   26    cmd=kvs-put;key=a;value=b;      Six bytes give the length, and ";;" stands for ';'. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

#define PMI_MAX_REQUEST_BYTES 65536

enum pmi_version {
    PMI_VERSION_1 = 1,
    PMI_VERSION_2 = 2,
};

struct pmi_field {
    const char *name, *value;
};

struct pmi_request {
    size_t size; /* How much of the input it took up. 0: it has not all come yet. */
    VECTOR(struct pmi_field) fields;
};

/* Reads the request at the front of the input. False if no more input could make it one. */
bool pmi_request_parse(enum pmi_version version, struct bytes input, struct arena *arena,
                       struct pmi_request *request, struct error *err);
const char *pmi_request_field(const struct pmi_request *request, const char *name); /* NULL if absent. */

/* Appends a reply. `fields` ends at the first NULL name, and those with a NULL value are left out. */
void pmi_reply_write(enum pmi_version version, const struct pmi_field *fields, struct buffer *out);

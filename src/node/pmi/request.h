/* request.h: parses the requests and writes the replies of PMI-1 and PMI-2. This module does no I/O.
 *
 *     PMI-1   cmd=put key=a value=b\n
 *     PMI-2   26    cmd=kvs-put;key=a;value=b;
 *
 * In PMI-2, the first six bytes give the length, and ";;" stands for ';'. */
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
    size_t size; /* How many bytes of input the request took, or 0 if it has not all arrived yet. */
    VECTOR(struct pmi_field) fields;
};

/* Reads the request at the front of the input. Returns false if no further input could make the request
 * valid. */
bool pmi_request_parse(enum pmi_version version, struct bytes input, struct arena *arena,
                       struct pmi_request *request, struct error *err);
/* Returns NULL if the request has no such field. */
const char *pmi_request_field(const struct pmi_request *request, const char *name);

/* Appends a reply. `fields` ends at the first NULL name, and fields with a NULL value are left out. */
void pmi_reply_write(enum pmi_version version, const struct pmi_field *fields, struct buffer *out);

#include "cli/insight/verbs.h"

enum {
    DIGITS = 12
};

void verbs_print_json(json_t *value)
{
    /* In ASCII, so that no control character of any script reaches a terminal. */
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    putchar('\n');
    json_decref(value);
}

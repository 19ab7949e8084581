/* This target fuzzes the search for a failure's cause in a job's errors. */
#include "fuzz.h"
#include "model/error_key.h"

FUZZ(output_errors,
     "1: [rank1]: Traceback (most recent call last):\n1:   File \"/s/a\"\n1: KeyError: 'a' 1.5 GiB\n",
     "Root Cause (first observed failure):\n  rank : 1 (\nsh: 1: /s/b: No such file\r\tx\n")
{
    struct output_errors errors = output_errors_find(
        arena, (struct bytes){ text, size }, (struct error_search){ maybe_of(1), .script_folder = "/s" });
    assert(!errors.cause || strings_contain(&errors.context, errors.cause));
    AUTO_BUFFER struct buffer key = { 0 };
    error_key_add(&errors, true, ERROR_KEY_WITHOUT_NAMES, &key);
}

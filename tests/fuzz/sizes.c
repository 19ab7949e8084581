/* This target fuzzes the parsers of sizes. */
#include "base/size.h"
#include "fuzz.h"

FUZZ(sizes, "300", "1.5G", "2gb", "16TiB")
{
    uint64_t bytes, again;
    if (size_parse(text, MIB, &bytes, err))
        assert(size_parse(size_text(bytes).text, MIB, &again, err) && again >= bytes && again - bytes < MIB);
}

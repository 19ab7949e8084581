#include "web/http/assets.h"

#include "base/text.h"

#include <string.h>

#define ASSET(symbol, name, path)                       \
    __asm__(".pushsection .rodata\n"                    \
            "asset_" #symbol ": .incbin \"" path "\"\n" \
            "asset_" #symbol "_end:\n"                  \
            ".popsection");                             \
    __attribute__((visibility("hidden"))) extern const char asset_##symbol[], asset_##symbol##_end[];
#include "web/assets.def"
#undef ASSET

static const struct {
    const char *name, *start, *end;
} files[] = {
#define ASSET(symbol, name, path) { name, asset_##symbol, asset_##symbol##_end },
#include "web/assets.def"
#undef ASSET
};

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        { ".html", "text/html; charset=utf-8" },
        { ".css", "text/css; charset=utf-8" },
        { ".js", "text/javascript; charset=utf-8" },
        { ".svg", "image/svg+xml" },
        { ".json", "application/json" },
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equal(strrchr(name, '.'), types[i][0]))
            return types[i][1];
    }
    return "application/octet-stream";
}

/* Every address of the dashboard serves index.html, whose script reads the address and shows the right
 * page. */
static const char *name_for(const char *path)
{
    if (text_list_has("/,/jobs,/nodes,/pools,/usage", path) || text_after(path, "/jobs/") ||
        text_after(path, "/nodes/"))
        return "index.html";
    return text_equal(path, "/api/v1/openapi.json") ? "openapi.json" : text_after(path, "/static/");
}

bool assets_find(const char *path, struct asset *asset)
{
    const char *name = name_for(path);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (text_equal(name, files[i].name)) {
            *asset =
                (struct asset){ { files[i].start, (size_t)(files[i].end - files[i].start) }, type_of(name) };
            return true;
        }
    }
    return false;
}

/* The file has one KEY=VALUE to a line. */
#include "cli/rota/daemons.h"

#include "base/size.h"
#include "os/files.h"

#include <errno.h>

static const char *path_in(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/settings", dir);
}

bool settings_load(struct arena *arena, struct up_settings *settings, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!file_read(path_in(arena, settings->dir), MIB, &text, err))
        return errno == ENOENT;
    string_vector lines = text_split(arena, text.data, "\n");
    vector_each (line, &lines) {
        settings->config_path = text_or(text_after(*line, "Config="), settings->config_path);
        settings->node = text_or(text_after(*line, "Node="), settings->node);
        settings->local_nodes |= text_equal(*line, "LocalNodes=yes");
    }
    return true;
}

bool settings_save(struct arena *arena, const struct up_settings *settings, struct error *err)
{
    const char *path = path_in(arena, settings->dir);
    AUTO_BUFFER struct buffer text = { 0 }, earlier = { 0 };
    if (settings->config_path)
        buffer_printf(&text, "Config=%s\n", settings->config_path);
    buffer_printf(&text, "LocalNodes=%s\nNode=%s\n", settings->local_nodes ? "yes" : "no", settings->node);
    /* Not writing what is there already lets a daemon be restarted on a full disk. */
    if (file_read(path, MIB, &earlier, err) && text_equal(earlier.data, text.data))
        return true;
    return file_replace(path, buffer_bytes(&text), 0600, err);
}

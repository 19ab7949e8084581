/* Loads and saves the options of `rota up` and `rota join`, in the file `settings` of the state folder.
 * The file has one KEY=VALUE on each line. */
#include "cli/rota/daemons.h"

#include "base/size.h"
#include "base/text.h"
#include "os/files.h"

#include <errno.h>
#include <string.h>

#define KEPT(key, member)                             \
    {                                                 \
        key "=", offsetof(struct up_settings, member) \
    }

static const struct kept {
    const char *prefix;
    size_t offset;
} kept_texts[] = {
    KEPT("Config", config_path), KEPT("Listen", listen), KEPT("Advertise", advertise), KEPT("Node", node),
    KEPT("CPUs", cpus), KEPT("Memory", memory), KEPT("Gres", gres), KEPT("Features", features),
    KEPT("Notice", notice), KEPT("Grace", grace), KEPT("End", end),
}, kept_flags[] = { KEPT("LocalNodes", local_nodes), KEPT("Standby", standby), KEPT("Transient", transient) };

static void *place_of(const struct up_settings *settings, const struct kept *kept)
{
    return (char *)settings + kept->offset;
}

static const char *path_in(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/settings", dir);
}

static void read_line(struct up_settings *settings, const char *line)
{
    for (size_t i = 0; i < COUNT_OF(kept_texts); i++) {
        const char **text = place_of(settings, &kept_texts[i]);
        *text = text_or(*text, text_after(line, kept_texts[i].prefix));
    }
    for (size_t i = 0; i < COUNT_OF(kept_flags); i++)
        *(bool *)place_of(settings, &kept_flags[i]) |=
            text_equal(text_after(line, kept_flags[i].prefix), "yes");
}

bool settings_load(struct arena *arena, struct up_settings *settings, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!file_read(path_in(arena, settings->dir), MIB, &text, err) && errno != ENOENT)
        return false;
    string_vector lines = text_split(arena, text.data, "\n");
    vector_each (line, &lines)
        read_line(settings, *line);
    for (size_t i = 0; i < COUNT_OF(kept_texts); i++) {
        const char **value = place_of(settings, &kept_texts[i]);
        if (*value && strchr(*value, '\n'))
            return error_set(err, ERR_INVALID, "an option may not hold a line break");
        if (*value && !**value)
            *value = NULL;
    }
    settings->node = text_or(settings->node, daemons_own_node_name(arena));
    return true;
}

bool settings_save(struct arena *arena, const struct up_settings *settings, struct error *err)
{
    const char *path = path_in(arena, settings->dir);
    AUTO_BUFFER struct buffer text = { 0 }, earlier = { 0 };
    for (size_t i = 0; i < COUNT_OF(kept_texts); i++) {
        const char *value = *(const char **)place_of(settings, &kept_texts[i]);
        if (value)
            buffer_printf(&text, "%s%s\n", kept_texts[i].prefix, value);
    }
    for (size_t i = 0; i < COUNT_OF(kept_flags); i++) {
        if (*(bool *)place_of(settings, &kept_flags[i]))
            buffer_printf(&text, "%syes\n", kept_flags[i].prefix);
    }
    /* An unchanged file is not written again, so that a daemon can be restarted on a full disk. */
    if (file_read(path, MIB, &earlier, err) && text_equal(earlier.data, text.data))
        return true;
    return file_replace(path, buffer_bytes(&text), 0600, err);
}

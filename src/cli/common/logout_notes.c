#include "cli/common/logout_notes.h"

#include "base/text.h"
#include "cli/common/show.h"
#include "client/client.h"

static void print_notes(const struct machine *machine)
{
    vector_each (check, &machine->checks) {
        if (!text_equal(check->topic, "Logout"))
            continue;
        show_line(stderr, "%s: %s.", check->cure ? "Warning" : "Note", text_or(check->text, ""));
        if (check->cure)
            show_line(stderr, "%s", check->cure);
    }
}

void logout_notes_print(struct arena *arena, const char *dir, const char *node_name)
{
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_now(dir, &ignored);
    const struct cluster_page *cluster = client ? client_list_cluster(client, arena, &ignored) : NULL;
    for (size_t i = 0; cluster && i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        if (node->machine && text_equal(node->name, node_name))
            print_notes(node->machine);
    }
}

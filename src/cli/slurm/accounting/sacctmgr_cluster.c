/* This file implements `sacctmgr show tres` and `show config`, which describe the cluster itself. */
#include "cli/slurm/accounting/sacctmgr.h"

#include "os/clock.h"

struct tres_row {
    struct row row;
    const char *type, *name;
    int64_t id;
};

static FACT(tres_type, value_text(CONTAINER_OF(row, struct tres_row, row)->type));
static FACT(tres_detail, value_text(CONTAINER_OF(row, struct tres_row, row)->name));
static FACT(tres_id, value_number(CONTAINER_OF(row, struct tres_row, row)->id));

bool sacctmgr_show_tres(const struct sacctmgr *asked, struct client *client, struct view *view,
                        struct error *err)
{
    static const struct field columns[] = { { "Type", .get = tres_type, .width = 8 },
                                            { "Name", .get = tres_detail, .width = 15 },
                                            { "ID", .get = tres_id, .width = 6 } };
    const struct tres_row rows[] = { { { view }, "cpu", NULL, 1 },
                                     { { view }, "mem", NULL, 2 },
                                     { { view }, "node", NULL, 4 },
                                     { { view }, "billing", NULL, 5 },
                                     { { view }, "gres", "gpu", 1001 } };
    const struct cluster_page *cluster = listing_fetch_cluster(client, view, err);
    AUTO_BUFFER struct buffer out = { 0 };
    struct layout layout;
    if (!cluster || !sacct_style_begin(&asked->shared, view->arena,
                                       &(struct field_table){ "TRES", columns, COUNT_OF(columns) },
                                       text_or(asked->format, "all"), &layout, &out, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        table_add_row(&layout, &rows[i].row, &out);
    struct tres_row typed = rows[COUNT_OF(rows) - 1];
    string_vector types = sacct_style_gpu_types(view->arena, cluster);
    vector_each (type, &types) {
        typed.name = arena_printf(view->arena, "gpu:%s", *type);
        typed.id++;
        table_add_row(&layout, &typed.row, &out);
    }
    table_flush(&out);
    return true;
}

bool sacctmgr_show_configuration(struct client *client, struct view *view, struct error *err)
{
    static const char *const beginnings[] = { "AccountingStor", "AuthType",    "ClusterName",
                                              "Operators",      "PrivateData", "Purge",
                                              "SlurmUser",      "SLURM_",      "TrackWCKey" };
    const struct status_reply *status =
        client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, view->arena, err);
    if (!status)
        return false;
    AUTO_BUFFER struct buffer out = { 0 };
    buffer_add(&out, "Configuration data as of ");
    value_format(view, value_time(clock_wall_ms()), &out);
    vector_each (setting, &status->settings) {
        for (size_t i = 0; i < COUNT_OF(beginnings); i++) {
            if (!text_after(setting->key, beginnings[i]))
                continue;
            buffer_printf(&out, "\n%-22s = ", setting->key);
            text_append_printable(&out, text_or(setting->value, "(null)"));
        }
    }
    buffer_printf(&out, "\n\nSlurmDBD configuration:\n%-22s = %s\n", "DbdHost", status->host_name);
    table_flush(&out);
    return true;
}

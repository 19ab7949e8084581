/* screen.h: what rota top shows, and what each key does. It knows nothing of the terminal. */
#pragma once

#include "base/map.h"
#include "cli/rota/diagnosis/styled_page.h"
#include "client/diagnosis.h"

enum top_screen_view {
    TOP_SCREEN_QUEUE,
    TOP_SCREEN_NODES,
    /* Of one job: */
    TOP_SCREEN_JOB,
    TOP_SCREEN_FINDINGS,
    TOP_SCREEN_LOG,
};

/* Keys that are not characters. */
enum top_screen_key {
    TOP_SCREEN_KEY_UP = 0x100,
    TOP_SCREEN_KEY_DOWN,
    TOP_SCREEN_KEY_PAGE_UP,
    TOP_SCREEN_KEY_PAGE_DOWN,
    TOP_SCREEN_KEY_HOME,
    TOP_SCREEN_KEY_END,
    TOP_SCREEN_KEY_BACK,
};

/* What the controller last said. Only the parts for the present view are there. */
struct top_screen_facts {
    struct arena arena;
    const char *failure; /* Why there are none. */
    struct job_listing listing;
    const struct cluster_page *cluster;
    const struct usage_report *report;
    explanation_group_vector explanations;
    const struct log_piece *log;
};

struct top_screen {
    struct client *client; /* NULL while the controller is out of reach. */
    bool only_own;
    enum top_screen_view view;
    enum stream stream;
    uint64_t job;  /* The one that is chosen. It stays so while others come and go. */
    size_t cursor; /* Its row in the queue. */
    size_t top;    /* The first line of the body that is in sight. SIZE_MAX stays with the end. */
    size_t body_lines, body_rows; /* As last laid out: how many there are, and how many fit. */
    struct map user_names;
    struct top_screen_facts facts;
    bool quitting;
};

/* Lines of `head` stay in place above the body. */
struct frame {
    struct page head, body, foot;
    size_t first;             /* Of the body's lines. */
    struct maybe highlighted; /* Likewise. */
};

/* screen.c */

void top_screen_refresh(struct top_screen *top);
/* True if the facts no longer suit the view, so that it has to be refreshed. */
bool top_screen_press(struct top_screen *top, int key);
void top_screen_free(struct top_screen *top);

/* frames.c */

/* `blank` gives the pages their width. */
struct frame top_screen_lay_out(struct top_screen *top, struct page blank, size_t rows);

/* lists.c */

void lists_add_summary(struct page *page, const struct top_screen *top);
void lists_add_queue_heading(struct page *page);
void lists_add_job(struct page *page, struct top_screen *top, const struct job *job);
void lists_add_nodes(struct page *head, struct page *body, const node_vector *nodes);

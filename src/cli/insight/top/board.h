/* board.h: what rota top shows, and what each key does. It knows nothing of the terminal. */
#pragma once

#include "base/map.h"
#include "cli/insight/page.h"
#include "client/insight.h"

enum board_view {
    BOARD_QUEUE,
    BOARD_NODES,
    /* Of one job: */
    BOARD_JOB,
    BOARD_FINDINGS,
    BOARD_LOG,
};

/* Keys that are not characters. */
enum board_key {
    BOARD_KEY_UP = 0x100,
    BOARD_KEY_DOWN,
    BOARD_KEY_PAGE_UP,
    BOARD_KEY_PAGE_DOWN,
    BOARD_KEY_HOME,
    BOARD_KEY_END,
    BOARD_KEY_BACK,
};

/* What the controller last said. Only the parts for the present view are there. */
struct board_facts {
    struct arena arena;
    const char *trouble; /* Why there are none. */
    struct job_listing listing;
    const struct cluster_page *cluster;
    const struct usage_report *report;
    story_vector stories;
    const struct log_piece *log;
};

struct board {
    struct client *client; /* NULL while the controller is out of reach. */
    bool only_own;
    enum board_view view;
    enum stream stream;
    uint64_t job;  /* The one that is chosen. It stays so while others come and go. */
    size_t cursor; /* Its row in the queue. */
    size_t top;    /* The first line of the body that is in sight. SIZE_MAX stays with the end. */
    size_t body_lines, body_rows; /* As last laid out: how many there are, and how many fit. */
    struct map user_names;
    struct board_facts facts;
    bool quitting;
};

/* Lines of `head` stay in place above the body. */
struct frame {
    struct page head, body, foot;
    size_t first;             /* Of the body's lines. */
    struct maybe highlighted; /* Likewise. */
};

/* board.c */

void board_refresh(struct board *board);
/* True if the facts no longer suit the view, so that it has to be refreshed. */
bool board_press(struct board *board, int key);
void board_free(struct board *board);

/* frames.c */

/* `blank` gives the pages their width. */
struct frame board_lay_out(struct board *board, struct page blank, size_t rows);

/* lists.c */

void lists_add_summary(struct page *page, const struct board *board);
void lists_add_queue_heading(struct page *page);
void lists_add_job(struct page *page, struct board *board, const struct job *job);
void lists_add_nodes(struct page *head, struct page *body, const node_vector *nodes);

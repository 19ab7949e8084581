/* screen.h: the state of `rota top`: what it shows, and what each key does. Only main.c deals with the
 * terminal. */
#pragma once

#include "base/map.h"
#include "cli/rota/diagnosis/styled_page.h"
#include "client/diagnosis.h"

enum top_screen_view {
    TOP_SCREEN_QUEUE,
    TOP_SCREEN_NODES,
    /* The remaining views show one job. */
    TOP_SCREEN_JOB,
    TOP_SCREEN_FINDINGS,
    TOP_SCREEN_LOG,
};

/* These are the keys that are not characters. */
enum top_screen_key {
    TOP_SCREEN_KEY_UP = 0x100,
    TOP_SCREEN_KEY_DOWN,
    TOP_SCREEN_KEY_PAGE_UP,
    TOP_SCREEN_KEY_PAGE_DOWN,
    TOP_SCREEN_KEY_HOME,
    TOP_SCREEN_KEY_END,
    TOP_SCREEN_KEY_BACK,
};

/* The controller's latest replies. Only the members that the present view needs are set. */
struct top_screen_facts {
    struct arena arena;
    const char *failure; /* Why the replies could not be fetched, or NULL. */
    struct job_listing listing;
    const struct cluster_page *cluster;
    const struct usage_report *report;
    explanation_group_vector explanations;
    const struct log_piece *log;
};

/* What a running job was using when it was last asked. */
struct job_use {
    uint32_t attempt;
    int64_t asked_ms; /* On the steady clock. */
    bool is_measured, has_gpus;
    double busy_cpus, busy_gpus;
    uint64_t memory_bytes;
    int64_t elapsed_ms; /* The next answer is compared with this member and the next. */
    uint64_t cpu_us;
};

struct top_screen {
    struct client *client;
    bool only_own;
    enum top_screen_view view;
    enum stream stream;
    uint64_t job;  /* The chosen job. It stays chosen while other jobs come and go. */
    size_t cursor; /* The chosen job's row in the queue. */
    size_t top;    /* The first visible line of the body. SIZE_MAX keeps the end of the body in view. */
    /* How many lines the body had at the last layout, and how many of them fitted. */
    size_t body_lines, body_rows;
    struct map user_names;
    struct map job_uses; /* Maps the id of each visible running job to its job_use. */
    struct top_screen_facts facts;
    bool quitting;
};

/* A frame is one screenful. The lines of `head` stay in place above the body. */
struct frame {
    struct page head, body, foot;
    size_t first;             /* The index of the first visible line of the body. */
    struct maybe highlighted; /* The index of the body's highlighted line. */
};

/* screen.c */

void top_screen_refresh(struct top_screen *top);
/* Handles a key. Returns true if the view has changed, so that the caller must refresh the screen. */
bool top_screen_press(struct top_screen *top, int key);
void top_screen_free(struct top_screen *top);

/* job_uses.c */

/* Asks what the visible running jobs are using, for as many of them as a short time allows. */
void job_uses_refresh(struct top_screen *top);

/* layout.c */

/* `blank` is an empty page, which gives the frame's pages their width. */
struct frame top_screen_lay_out(struct top_screen *top, struct page blank, size_t rows);

/* queue_and_nodes.c */

void lists_add_summary(struct page *page, const struct top_screen *top);
void lists_add_queue_heading(struct page *page);
void lists_add_job(struct page *page, struct top_screen *top, const struct job *job);
void lists_add_nodes(struct page *head, struct page *body, const node_vector *nodes);

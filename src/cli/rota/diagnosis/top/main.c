/* rota-top, the program behind `rota top`. This file paints the screen with ncurses, and passes the user's
 * keys to screen.c. */
#include "cli/rota/diagnosis/mask.h"
#include "cli/rota/diagnosis/top/screen.h"
#include "cli/rota/diagnosis/verbs.h"
#include "os/clock.h"

#include <signal.h>
#include <unistd.h>

#define NCURSES_NOMACROS
#include <curses.h>

enum {
    REFRESH_MS = 1000,
    /* After a slow refresh, the program pauses this many times as long as the refresh took, so that a huge
     * queue does not overload the controller. */
    PAUSE_FACTOR = 10,
    MAX_PAUSE_MS = 10 * 1000,
    ESCAPE_DELAY_MS = 50,
};

struct request {
    bool mine;
};

static const struct option_def options[] = {
    { .name = "mine", .letter = 'm', OPTION_SETS(request, mine), .help = "start with only your own jobs" },
};

static const struct {
    short colour; /* -1 means the terminal's own colour. */
    attr_t attributes;
} appearances[STYLE_COUNT] = {
    [STYLE_PLAIN] = { -1, A_NORMAL },
    [STYLE_STRONG] = { -1, A_BOLD },
    [STYLE_FAINT] = { -1, A_DIM },
    [STYLE_GOOD] = { COLOR_GREEN, A_NORMAL },
    [STYLE_WARNING] = { COLOR_YELLOW, A_BOLD },
    [STYLE_BAD] = { COLOR_RED, A_BOLD },
    [STYLE_ACCENT] = { COLOR_CYAN, A_NORMAL },
};

static void set_up_terminal(void)
{
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_DELAY_MS);
    if (*text_or(getenv("NO_COLOR"), "") || start_color() == ERR || use_default_colors() == ERR)
        return;
    for (int style = 1; style < STYLE_COUNT; style++)
        init_pair((short)style, appearances[style].colour, -1);
}

static void paint_line(int row, const struct line *line, bool highlighted)
{
    size_t columns_left = (size_t)COLS;
    if (move(row, 0) == ERR)
        return;
    vector_each (span, &line->spans) {
        size_t size = mask_fit(span->text, columns_left);
        attr_set(highlighted ? A_REVERSE : appearances[span->style].attributes,
                 (short)(highlighted || !COLOR_PAIRS ? 0 : span->style), NULL);
        addnstr(span->text, (int)size);
        columns_left -= mask_columns(span->text, size);
        if (span->text[size])
            break;
    }
}

static void paint(struct top_screen *top, bool unicode)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct frame frame =
        top_screen_lay_out(top, (struct page){ &arena, (size_t)COLS, unicode }, (size_t)LINES);
    int row = 0;
    erase();
    for (size_t i = 0; i < frame.head.lines.count && row < LINES - 1; i++)
        paint_line(row++, &frame.head.lines.items[i], false);
    for (size_t i = frame.first; i < frame.body.lines.count && row < LINES - 1; i++)
        paint_line(row++, &frame.body.lines.items[i], maybe_or(frame.highlighted, -1) == (int64_t)i);
    paint_line(LINES - 1, &frame.foot.lines.items[0], false);
    refresh();
}

static int translate(int key)
{
    static const int pairs[][2] = {
        { KEY_UP, TOP_SCREEN_KEY_UP },
        { KEY_DOWN, TOP_SCREEN_KEY_DOWN },
        { KEY_PPAGE, TOP_SCREEN_KEY_PAGE_UP },
        { KEY_NPAGE, TOP_SCREEN_KEY_PAGE_DOWN },
        { KEY_HOME, TOP_SCREEN_KEY_HOME },
        { KEY_END, TOP_SCREEN_KEY_END },
        { KEY_LEFT, TOP_SCREEN_KEY_BACK },
        { KEY_BACKSPACE, TOP_SCREEN_KEY_BACK },
        { KEY_RIGHT, '\n' },
        { KEY_ENTER, '\n' },
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (key == pairs[i][0])
            return pairs[i][1];
    }
    return key < KEY_MIN ? key : 0;
}

static void serve(struct top_screen *top, bool unicode)
{
    /* The loop ends when the terminal hangs up, because getch would then return at once, for ever. */
    for (int64_t due_ms = 0; !top->quitting && isatty(STDIN_FILENO);) {
        int64_t began_ms = clock_steady_ms();
        if (began_ms >= due_ms) {
            top_screen_refresh(top);
            int64_t now_ms = clock_steady_ms();
            due_ms = now_ms + MIN(MAX(REFRESH_MS, PAUSE_FACTOR * (now_ms - began_ms)), MAX_PAUSE_MS);
        }
        paint(top, unicode);
        int64_t left_ms = due_ms - clock_steady_ms();
        timeout((int)MAX(left_ms, 0));
        if (top_screen_press(top, translate(getch())))
            due_ms = 0;
    }
}

/* For an array, chooses the first task that is running. */
static bool choose_job(struct top_screen *top, const char *word, struct arena *arena, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    if (!job_ref_parse(arena, word, &ref, err) || !client_find_jobs(top->client, &ref, arena, &listing, err))
        return false;
    top->view = TOP_SCREEN_JOB;
    for (size_t i = listing.jobs.count; i--;) {
        if (!top->job || listing.jobs.items[i].state == JOB_RUNNING)
            top->job = listing.jobs.items[i].id;
    }
    return true;
}

static int run_top(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Watch the queue and the nodes, or one job's cores, memory, GPUs, processes, log and findings.",
        OPTION_TABLE(options), "[JOB]"
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (cmd->words.count > 1)
        return command_fail(cmd, VERB_MISUSED, "name one job, or none for the queue");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return command_fail(cmd, VERB_MISUSED,
                            "it needs a terminal; in a script use `squeue` or `rota usage`");
    CLEANUP(top_screen_free) struct top_screen top = { client_open(NULL, &err), .only_own = request.mine };
    if (!top.client || (cmd->words.count && !choose_job(&top, cmd->words.items[0], cmd->arena, &err)))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    bool unicode = mask_choose_locale(true);
    /* A bundled ncurses does not know where this system describes its terminals. The empty entry stands for
     * the library's own folders. */
    setenv("TERMINFO_DIRS", ":/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return command_fail(cmd, VERB_FAILED, "the terminal \"%.60s\" is unknown; try TERM=xterm",
                            text_or(getenv("TERM"), ""));
    set_up_terminal();
    serve(&top, unicode);
    endwin();
    delscreen(screen);
    return 0;
}

int main(int count, char **words)
{
    AUTO_ARENA struct arena arena = { 0 };
    signal(SIGPIPE, SIG_IGN);
    string_vector rest = { .items = (const char **)words + 1, .count = (size_t)MAX(count - 1, 0) };
    return run_top(&(struct invocation){ "rota top", rest, &arena });
}

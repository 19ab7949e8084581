#include "cli/rota/diagnosis/styled_page.h"

#include "base/text.h"
#include "cli/rota/diagnosis/mask.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    DEFAULT_WIDTH = 80,
    MAX_WIDTH = 120, /* Longer lines are hard to read. */
};

struct page page_for(FILE *stream, struct arena *arena)
{
    struct winsize size = { 0 };
    bool terminal = isatty(fileno(stream));
    struct page page = { arena, .unicode = mask_choose_locale(terminal) };
    if (terminal)
        page.width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col
                         ? MIN(size.ws_col, MAX_WIDTH)
                         : DEFAULT_WIDTH;
    return page;
}

size_t page_layout_width(const struct page *page)
{
    return page->width ? page->width : DEFAULT_WIDTH;
}

void page_break(struct page *page)
{
    arena_push(page->arena, &page->lines, (struct line){ 0 });
}

static struct line *last_line(struct page *page)
{
    if (!page->lines.count)
        page_break(page);
    return &page->lines.items[page->lines.count - 1];
}

static char *masked(struct arena *arena, const char *text)
{
    struct mask mask = { 0 };
    AUTO_BUFFER struct buffer safe = { 0 };
    mask_append(&mask, (struct bytes){ text, strlen(text) }, &safe);
    mask_finish(&mask, &safe);
    return arena_strdup(arena, buffer_text(&safe));
}

static void put_masked(struct page *page, enum style style, const char *text, size_t size)
{
    struct line *line = last_line(page);
    arena_push(page->arena, &line->spans, (struct span){ style, arena_copy(page->arena, text, size) });
    line->columns += mask_columns(text, size);
}

static void pad(struct page *page, size_t columns)
{
    if (columns)
        put_masked(page, STYLE_PLAIN, arena_printf(page->arena, "%*s", (int)columns, ""), columns);
}

void page_put(struct page *page, enum style style, const char *text)
{
    const char *safe = masked(page->arena, text);
    put_masked(page, style, safe, strlen(safe));
}

void page_cell(struct page *page, enum style style, int columns, const char *text)
{
    size_t width = (size_t)abs(columns);
    char *safe = masked(page->arena, text);
    size_t size = mask_fit(safe, width);
    if (safe[size] && width) {
        size = mask_fit(safe, width - 1);
        safe[size++] = '+';
    }
    size_t spare = width - mask_columns(safe, size);
    pad(page, columns < 0 ? spare : 0);
    put_masked(page, style, safe, size);
    pad(page, columns < 0 ? 0 : spare);
}

/* Returns the size in bytes of as many words as fit in `columns`, and of at least one word. */
static size_t next_break(const char *text, size_t columns)
{
    size_t fits = mask_fit(text, columns), best = 0, at = 0;
    if (!text[fits])
        return fits;
    for (bool quoted = false; text[at] && (at <= fits || !best); at++) {
        quoted ^= text[at] == '`';
        if (text[at] == ' ' && !quoted)
            best = at;
    }
    return best ? best : at;
}

void page_flow(struct page *page, enum style style, const char *text)
{
    size_t indent = last_line(page)->columns;
    size_t columns = page->width > indent ? page->width - indent : SIZE_MAX;
    for (const char *rest = masked(page->arena, text);; rest++) {
        size_t size = next_break(rest, columns);
        put_masked(page, style, rest, size);
        rest += size;
        if (!*rest)
            return;
        page_break(page);
        pad(page, indent);
    }
}

void page_print_line(const struct line *line, FILE *stream)
{
    static const char *const codes[STYLE_COUNT] = {
        [STYLE_STRONG] = "1",     [STYLE_FAINT] = "2",  [STYLE_GOOD] = "32",
        [STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36",
    };
    bool coloured =
        isatty(fileno(stream)) && !*text_or(getenv("NO_COLOR"), "") && !text_equal(getenv("TERM"), "dumb");
    size_t count = line->spans.count;
    while (count && !line->spans.items[count - 1].text[strspn(line->spans.items[count - 1].text, " ")])
        count--;
    for (const struct span *span = line->spans.items; count--; span++) {
        if (coloured && codes[span->style])
            fprintf(stream, "\033[%sm%s\033[0m", codes[span->style], span->text);
        else
            fputs(span->text, stream);
    }
}

void page_print(const struct page *page, FILE *stream)
{
    vector_each (line, &page->lines) {
        page_print_line(line, stream);
        fputc('\n', stream);
    }
}

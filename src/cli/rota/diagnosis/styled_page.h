/* styled_page.h: builds a page of styled lines, which a command prints or `rota top` paints. All text is
 * masked as it is added, so a page is safe to show. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
};

#define STYLE_COUNT (STYLE_ACCENT + 1)

struct span {
    enum style style;
    const char *text;
};

struct line {
    VECTOR(struct span) spans;
    size_t columns;
};

struct page {
    struct arena *arena;
    size_t width; /* 0 means that lines may be of any length. */
    bool unicode; /* Charts may use block characters. */
    VECTOR(struct line) lines;
};

/* Returns an empty page that suits the stream. If the stream is a terminal, the page is as wide as the
 * terminal. */
struct page page_for(FILE *stream, struct arena *arena);
/* Returns the width in which to lay out tables and charts. */
size_t page_layout_width(const struct page *page);

void page_break(struct page *page);
/* The following functions add to the page's last line. */
void page_put(struct page *page, enum style style, const char *text);
#define page_add(page, style, ...) page_put(page, style, arena_printf((page)->arena, __VA_ARGS__))
/* Pads or cuts the text to this many columns. A negative number aligns the text to the right. */
void page_cell(struct page *page, enum style style, int columns, const char *text);
/* Wraps the text between words, but not inside `backquotes`. Each further line is indented to the column
 * where the text began. */
void page_flow(struct page *page, enum style style, const char *text);
/* These two print in colour on a terminal, unless NO_COLOR is set. */
void page_print_line(const struct line *line, FILE *stream);
void page_print(const struct page *page, FILE *stream);

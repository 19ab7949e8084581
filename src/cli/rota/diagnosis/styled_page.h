/* page.h: styled lines, to be printed or painted. All text is masked on its way in, so a page is safe to
 * show. */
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
    size_t width; /* 0: lines may be of any length. */
    bool unicode; /* Charts may use block characters. */
    VECTOR(struct line) lines;
};

/* An empty page that suits the stream: as wide as its terminal, if it has one. */
struct page page_for(FILE *stream, struct arena *arena);
/* The width to lay tables and charts out in. */
size_t page_layout_width(const struct page *page);

void page_break(struct page *page);
/* The rest add to the last line. */
void page_put(struct page *page, enum style style, const char *text);
#define page_add(page, style, ...) page_put(page, style, arena_printf((page)->arena, __VA_ARGS__))
/* Pads or cuts the text to that many columns. A negative number aligns it to the right. */
void page_cell(struct page *page, enum style style, int columns, const char *text);
/* Breaks between words, but not inside `backquotes`, and indents each further line to where it began. */
void page_flow(struct page *page, enum style style, const char *text);
/* In colour on a terminal, unless NO_COLOR is set. */
void page_print_line(const struct line *line, FILE *stream);
void page_print(const struct page *page, FILE *stream);

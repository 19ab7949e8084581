/* list.h: a doubly linked list whose links are embedded in its members. A zeroed list is empty, and a zeroed
 * link is in no list. */
#pragma once

#include "base/alloc.h"

struct list_link {
    struct list_link *previous, *next;
};

struct list {
    struct list_link *first, *last;
};

/* Loops over the list, declaring `link`. The body may remove the current link, and no other. */
#define list_each(link, list)                                                                           \
    for (struct list_link *link = (list)->first, *after_##link; link && (after_##link = link->next, 1); \
         link = after_##link)

/* A NULL `previous` puts the link first. */
static inline void list_insert_after(struct list *list, struct list_link *previous, struct list_link *link)
{
    link->previous = previous;
    link->next = previous ? previous->next : list->first;
    *(previous ? &previous->next : &list->first) = link;
    *(link->next ? &link->next->previous : &list->last) = link;
}

static inline void list_append(struct list *list, struct list_link *link)
{
    list_insert_after(list, list->last, link);
}

static inline void list_remove(struct list *list, struct list_link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (struct list_link){ 0 };
}

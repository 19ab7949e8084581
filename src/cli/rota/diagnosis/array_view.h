/* array_view.h: lays out the summary of an array's usage. */
#pragma once

#include "cli/rota/diagnosis/styled_page.h"
#include "client/client.h"

/* Adds the counts of states, the spread of each figure over the tasks that have ended, and the outliers.
 * `items` holds the lines of --each, and may be empty. */
void view_array_summary(struct page *page, const struct job_listing *listing, const string_vector *items);

/* switches.h: keeps the nodes of a job close together in the network. */
#pragma once

#include "core/planner/offers.h"

/* Returns whether the network has a say in this choice. It has none if the job gets one node, or only nodes
 * that it named. */
bool switches_matter(const struct demand *demand, const offer_vector *chosen);
/* Returns whether one switch is above all the chosen nodes, and they span at most `max_leaves` leaf switches.
 * 0 allows any number. */
bool switches_allow(const struct demand *demand, const offer_vector *chosen, uint32_t max_leaves);
/* Chooses again from all the offers, which are in order of rank: under the lowest switch that can hold the
 * job, and there under the fewest leaves. Nodes of a higher Weight than those in `chosen` are used only if
 * the job would not fit otherwise. Returns false if there is no choice that switches_allow. */
bool switches_choose(struct arena *arena, const struct demand *demand, const offer_vector *all,
                     uint32_t max_leaves, offer_vector *chosen);
/* In a large cluster, returns the hosts of the few smallest leaves that might each hold a job of this many
 * nodes. Returns NULL if there are none, or if `hosts` is small anyway. */
const host_set *switches_shortlist(struct arena *arena, const struct demand *demand, const host_set *hosts,
                                   size_t nodes);
/* Returns whether `offers` needs a higher Weight than `rival` does, or more nodes with GPUs that the job
 * would not use. */
bool switches_cost_more(const struct demand *demand, const offer_vector *offers, const offer_vector *rival);
/* Returns how long after it became free to start the job stops waiting for its --switches. */
int64_t switches_wait_ms(const struct network *network, const struct resources *asked);

/* fair_share.h: ranks users by their usage per share, one level of the account tree at a time. Every user of
 * an account with less usage per share goes before every user of a sibling account with more. */
#pragma once

#include "core/policy/ledger.h"

/* Sets the ranks of the ledger's users. */
void fair_share_rank(struct ledger *ledger, int64_t now_ms);

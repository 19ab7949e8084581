/* fair_share.h: ranking users by what they have used for each share, account by account from the root down.
 * Every user of an account that has had less goes before every user of one that has had more. */
#pragma once

#include "core/policy/ledger.h"

/* Sets the ranks of the ledger's users. */
void fair_share_rank(struct ledger *ledger, int64_t now_ms);

#include "core/lifecycle/definitions.h"

#include "core/lifecycle/tables.h"
#include "core/policy/coordinators.h"

const struct association *core_find_association(const struct core *core, const struct association *like)
{
    const struct live_association *found = ledger_find_record(&core->policy->ledger, like);
    return found ? found->record : NULL;
}

const struct qos *core_find_qos(const struct core *core, const char *name)
{
    const struct live_qos *found = ledger_find_qos(&core->policy->ledger, name);
    return found ? found->record : NULL;
}

bool core_user_coordinates(const struct core *core, uint32_t uid, const char *account)
{
    return account && coordinators_include(&core->policy->ledger, account, uid);
}

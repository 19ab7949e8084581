#include "wire/trust_messages.h"

RECORD_TYPE(user_ids, FIELD(user_ids, uid), FIELD(user_ids, gid), FIELD(user_ids, groups));

RECORD_TYPE(join_token, FIELD(join_token, expires_ms), FIELD(join_token, single_use),
            FIELD(join_token, login_only), FIELD(join_token, trust), FIELD(join_token, node),
            FIELD_POINTER_TO(join_token, owner, user_ids), FIELD(join_token, awaits_confirmation));

RECORD_TYPE(member, FIELD(member, name), FIELD(member, role), FIELD(member, trust),
            FIELD_POINTER_TO(member, owner, user_ids), FIELD(member, key), FIELD(member, earlier_key),
            FIELD(member, renew_ms), FIELD(member, expires_ms), FIELD(member, joined_from),
            FIELD(member, connected), FIELD(member, awaits_confirmation));

RECORD_TYPE(authority, FIELD(authority, private_key), FIELD(authority, certificate));

RECORD_TYPE(controller_list, FIELD(controller_list, addresses));

RECORD_TYPE(token_request, FIELD_IN_PLACE(token_request, terms, join_token), FIELD(token_request, life_s),
            FIELD(token_request, address));

RECORD_TYPE(token_reply, FIELD(token_reply, token));

RECORD_TYPE(enrolment, FIELD(enrolment, secret), FIELD(enrolment, key), FIELD(enrolment, node),
            FIELD(enrolment, role), FIELD_IN_PLACE(enrolment, agent, user_ids));

RECORD_TYPE(renewal, FIELD(renewal, present_key), FIELD(renewal, next_key));

RECORD_TYPE(certificate_reply, FIELD(certificate_reply, certificate), FIELD(certificate_reply, authority));

RECORD_TYPE(node_removal, FIELD(node_removal, nodes), FIELD(node_removal, force));

RECORD_TYPE(member_query, FIELD(member_query, after));

RECORD_TYPE(member_page, FIELD_VECTOR_OF(member_page, members, member), FIELD(member_page, more));

RECORD_TYPE(agent_status, FIELD(agent_status, node), FIELD(agent_status, controller),
            FIELD(agent_status, role), FIELD(agent_status, pid), FIELD(agent_status, running_jobs),
            FIELD(agent_status, problem), FIELD(agent_status, problem_code));

RECORD_TYPE(agent_stop, FIELD(agent_stop, evict), FIELD(agent_stop, for_good));

const char *role_name(enum role role)
{
    static const char *const names[] = { [ROLE_COMPUTE] = "compute",
                                         [ROLE_LOGIN] = "login",
                                         [ROLE_CONTROLLER] = "controller",
                                         [ROLE_CONTROLLER_HOST] = "deputy" };
    return role < COUNT_OF(names) ? names[role] : "unknown";
}

const char *trust_name(enum trust trust)
{
    static const char *const names[] = {
        [TRUST_BY_ROLE] = "default", [TRUST_JOBS] = "jobs", [TRUST_USERS] = "users", [TRUST_ADMINS] = "admins"
    };
    return trust < COUNT_OF(names) ? names[trust] : "unknown";
}

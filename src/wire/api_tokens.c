#include "wire/api_tokens.h"

RECORD_TYPE(api_token, FIELD(api_token, id), FIELD(api_token, label), FIELD(api_token, uid),
            FIELD(api_token, made_ms), FIELD(api_token, expires_ms), FIELD(api_token, secret),
            FIELD(api_token, awaits_confirmation));
RECORD_TYPE(api_token_request, FIELD(api_token_request, label), FIELD(api_token_request, life_s),
            FIELD(api_token_request, uid));
RECORD_TYPE(api_token_name, FIELD(api_token_name, text));
RECORD_TYPE(api_token_list, FIELD_VECTOR_OF(api_token_list, tokens, api_token));

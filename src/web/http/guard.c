#include "web/http/guard.h"

#include "base/text.h"
#include "wire/api_tokens.h"
#include "wire/tcp_socket.h"

#include <arpa/inet.h>
#include <string.h>

bool guard_allows_host(const char *host, const string_vector *names)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *name;
    struct in6_addr number;
    if (!host || !tcp_address_parse(&arena, host, &name, &(uint16_t){ 0 }, &(struct error){ 0 }))
        return false;
    bool known = text_equal_nocase(name, "localhost") || inet_pton(AF_INET, name, &number) == 1 ||
                 inet_pton(AF_INET6, name, &number) == 1;
    vector_each (each, names)
        known |= text_equal_nocase(name, *each);
    return known;
}

bool guard_allows_origin(const char *origin, const char *host)
{
    /* Either scheme is accepted, because TLS may end at a proxy. */
    const char *rest = text_or(text_after(origin, "https://"), text_after(origin, "http://"));
    return rest && text_equal_nocase(rest, host);
}

const char *guard_bearer_token(const char *authorization)
{
    const char *token = authorization ? text_after_nocase(authorization, "Bearer ") : NULL;
    return token ? token + strspn(token, " ") : NULL;
}

bool guard_is_token(const char *text)
{
    const char *digits = text_after(text, API_TOKEN_PREFIX);
    return digits && strlen(text) == API_TOKEN_LENGTH && !digits[strspn(digits, "0123456789abcdef")];
}

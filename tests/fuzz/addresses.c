/* This target fuzzes the parsers of network addresses, step addresses and join tokens. */
#include "fuzz.h"
#include "tls/token.h"
#include "wire/step_address.h"
#include "wire/tcp_socket.h"

FUZZ(addresses, "[::1]:6817", "place n1 4000 /run/step.sock",
     "rota1.AAAAAAAAAAAAAAAAAAAAAA.AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA@head:6817,[::1]:7")
{
    struct token token;
    if (token_parse(arena, text, &token, err))
        assert(token_parse(arena, token_format(arena, &token), &token, err));
    tcp_address_parse(arena, text, &(const char *){ NULL }, &(uint16_t){ 0 }, err);
    step_address_parse(arena, text, &(struct step_address){ 0 }, err);
}

#include "tls/token.h"

#include "base/text.h"
#include "tls/certificate.h"
#include "wire/tcp_socket.h"

#include <openssl/crypto.h>

static const char *const prefixes[] = { [KEY_ED25519] = "rota1.", [KEY_P256] = "rota2." };

static const char *hex_of(struct arena *arena, struct bytes bytes)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (size_t i = 0; i < bytes.size; i++)
        buffer_printf(&text, "%02x", (unsigned char)bytes.data[i]);
    return arena_strdup(arena, buffer_text(&text));
}

/* Reads `size` bytes written in hexadecimal, and then `separator`. Returns the rest of the text, or NULL if
 * the text is malformed or is NULL. */
static const char *read_hex(struct arena *arena, const char *text, size_t size, const char *separator,
                            struct bytes *bytes)
{
    unsigned char *data = arena_alloc(arena, size);
    *bytes = (struct bytes){ (char *)data, size };
    for (size_t i = 0; text && i < 2 * size; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)*text);
        data[i / 2] = (unsigned char)(data[i / 2] * 16 + digit);
        text = digit < 0 ? NULL : text + 1;
    }
    return text ? text_after(text, separator) : NULL;
}

const char *token_format(struct arena *arena, const struct token *token)
{
    return arena_printf(arena, "%s%s.%s@%s", prefixes[token->key_type], hex_of(arena, token->secret),
                        hex_of(arena, token->authority_digest), text_join(arena, &token->addresses, ","));
}

bool token_parse(struct arena *arena, const char *text, struct token *token, struct error *err)
{
    token->key_type = text_after(text, prefixes[KEY_P256]) ? KEY_P256 : KEY_ED25519;
    text =
        read_hex(arena, text_after(text, prefixes[token->key_type]), TOKEN_SECRET_BYTES, ".", &token->secret);
    text = read_hex(arena, text, TLS_DIGEST_BYTES, "@", &token->authority_digest);
    token->addresses = text_split(arena, text, ",\r\n ");
    bool sound = token->addresses.count;
    vector_each (address, &token->addresses) {
        const char *host;
        sound = sound && tcp_address_parse(arena, *address, &host, &(uint16_t){ 0 }, err) && *host;
    }
    return sound || error_set(err, ERR_SYNTAX,
                              "that is not a whole token; copy all of the line that `rota token` prints");
}

const char *token_key(struct arena *arena, struct bytes secret)
{
    return hex_of(arena, tls_digest(arena, secret));
}

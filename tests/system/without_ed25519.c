/* This OpenSSL provider offers all that the default one does except Ed25519 and X25519, as a FIPS provider
 * does. */
#include <openssl/core_dispatch.h>
#include <openssl/crypto.h>
#include <openssl/provider.h>
#include <string.h>

enum {
    MAX_OPERATIONS = 32,
    MAX_ALGORITHMS = 512
};

static OSSL_PROVIDER *complete;
static OSSL_ALGORITHM offered[MAX_OPERATIONS][MAX_ALGORITHMS];

static const OSSL_ALGORITHM *query(void *context, int operation, int *no_cache)
{
    *no_cache = 0;
    return operation < MAX_OPERATIONS ? offered[operation] : NULL;
}

static int get_capabilities(void *context, const char *capability, OSSL_CALLBACK *callback, void *argument)
{
    return OSSL_PROVIDER_get_capabilities(complete, capability, callback, argument);
}

int OSSL_provider_init(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *given, const OSSL_DISPATCH **calls,
                       void **context)
{
    static const OSSL_DISPATCH own[] = {
        { OSSL_FUNC_PROVIDER_QUERY_OPERATION, (void (*)(void))query },
        { OSSL_FUNC_PROVIDER_GET_CAPABILITIES, (void (*)(void))get_capabilities },
        { 0 },
    };
    complete = OSSL_PROVIDER_load(OSSL_LIB_CTX_new(), "default");
    for (int operation = 1; operation < MAX_OPERATIONS; operation++) {
        OSSL_ALGORITHM *next = offered[operation];
        const OSSL_ALGORITHM *each = OSSL_PROVIDER_query_operation(complete, operation, &(int){ 0 });
        for (; each && each->algorithm_names; each++) {
            if (!strstr(each->algorithm_names, "25519"))
                *next++ = *each;
        }
    }
    *calls = own;
    *context = OSSL_PROVIDER_get0_provider_ctx(complete);
    return 1;
}

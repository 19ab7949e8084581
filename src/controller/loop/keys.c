/* OpenSSL 1.1.1 lacks the successor of HMAC_CTX. */
#define OPENSSL_API_COMPAT 0x10100000L

#include "controller/loop/keys.h"

#include "tls/certificate.h"
#include "tls/token.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <string.h>

/* The struct is in the controller's arena. */
struct keys {
    struct bytes secret;
    const char *cluster_id;
};

struct bytes keys_hash(struct bytes data, struct arena *arena)
{
    unsigned char *digest = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    if (!EVP_Digest(data.data, data.size, digest, NULL, EVP_sha256(), NULL))
        abort(); /* The digest fails only when memory has run out. */
    return (struct bytes){ (const char *)digest, SHA256_DIGEST_LENGTH };
}

static struct bytes sign(struct bytes key, struct bytes data, struct arena *arena)
{
    unsigned char *code = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    if (!HMAC(EVP_sha256(), key.data, (int)key.size, (const unsigned char *)data.data, data.size, code, NULL))
        abort();
    return (struct bytes){ (const char *)code, SHA256_DIGEST_LENGTH };
}

/* Setting a key up costs several times as much as signing with it, and every launch needs a signature. So the
 * secret stays set up for the life of the process. */
static HMAC_CTX *signer_for(struct bytes secret)
{
    static HMAC_CTX *signer;
    static struct buffer last_secret;
    if (tls_bytes_equal(secret, buffer_bytes(&last_secret)))
        return HMAC_Init_ex(signer, NULL, 0, NULL, NULL) ? signer : NULL;
    buffer_resize(&last_secret, 0);
    buffer_append(&last_secret, secret.data, secret.size);
    HMAC_CTX_free(signer);
    signer = HMAC_CTX_new();
    return signer && HMAC_Init_ex(signer, secret.data, (int)secret.size, EVP_sha256(), NULL) ? signer : NULL;
}

struct bytes keys_for_run(const struct controller *controller, const struct run_id *run, struct arena *arena)
{
    struct short_text name = short_text_printf("run %" PRIu64 " %u", run->job, run->attempt);
    unsigned char *code = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    HMAC_CTX *signer = signer_for(controller->keys->secret);
    if (!signer || !HMAC_Update(signer, (const unsigned char *)name.text, strlen(name.text)) ||
        !HMAC_Final(signer, code, NULL))
        abort();
    return (struct bytes){ (const char *)code, SHA256_DIGEST_LENGTH };
}

struct bytes keys_for_ticket(struct bytes run_key, struct bytes ticket, struct arena *arena)
{
    return sign(run_key, keys_hash(ticket, arena), arena);
}

struct bytes keys_for_purpose(const struct controller *controller, const char *purpose, struct arena *arena)
{
    return keys_for_ticket(controller->keys->secret, (struct bytes){ purpose, strlen(purpose) }, arena);
}

const char *keys_cluster_id(const struct controller *controller)
{
    return controller->keys->cluster_id;
}

static const char *cluster_id_of(struct bytes secret, struct arena *arena)
{
    return token_key(arena, sign(secret, (struct bytes){ "cluster", strlen("cluster") }, arena));
}

struct found_id {
    struct arena *arena;
    const char *id;
};

static void take_cluster_id(void *context, const struct entry *entry)
{
    struct found_id *found = context;
    found->id = cluster_id_of(((const struct cluster_secret *)entry->record)->key, found->arena);
}

const char *keys_find_cluster_id(struct store *store, struct arena *arena)
{
    struct found_id found = { arena };
    store_load_entries(store, &cluster_secret_type, take_cluster_id, &found, &(struct error){ 0 });
    return found.id;
}

static void take_secret(void *context, const struct entry *entry)
{
    struct controller *controller = context;
    struct arena *arena = &controller->arena;
    struct keys *keys = controller->keys = arena_new(arena, struct keys);
    keys->secret = ((const struct cluster_secret *)record_copy(arena, entry->type, entry->record))->key;
    keys->cluster_id = cluster_id_of(keys->secret, arena);
}

bool keys_load(struct controller *controller, struct error *err)
{
    if (!store_load_entries(controller->store, &cluster_secret_type, take_secret, controller, err))
        return false;
    if (controller->keys && controller->keys->secret.size)
        return true;
    unsigned char key[SHA256_DIGEST_LENGTH];
    if (RAND_priv_bytes(key, sizeof key) != 1)
        return error_set(err, ERR_SYSTEM, "the system gives no random numbers; check getrandom(2)");
    struct entry entry = { &cluster_secret_type, "runs",
                           &(struct cluster_secret){ { (const char *)key, sizeof key } } };
    take_secret(controller, &entry);
    struct batch batch = { 0 };
    batch_put_entry(&batch, &entry);
    bool stored = store_commit(controller->store, &batch, err);
    batch_free(&batch);
    return stored;
}

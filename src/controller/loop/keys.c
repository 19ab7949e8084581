/* The keys of attempts and steps are derived rather than kept, so they outlast a restart at no cost. */
#include "controller/controller.h"

#include "base/text.h"
#include "tls/token.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <string.h>

struct bytes keys_hash(struct bytes data, struct arena *arena)
{
    unsigned char *digest = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    if (!EVP_Digest(data.data, data.size, digest, NULL, EVP_sha256(), NULL))
        abort(); /* It fails only for want of memory. */
    return (struct bytes){ (const char *)digest, SHA256_DIGEST_LENGTH };
}

static struct bytes sign(struct bytes key, struct bytes data, struct arena *arena)
{
    unsigned char *code = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    if (!HMAC(EVP_sha256(), key.data, (int)key.size, (const unsigned char *)data.data, data.size, code, NULL))
        abort();
    return (struct bytes){ (const char *)code, SHA256_DIGEST_LENGTH };
}

struct bytes keys_for_run(const struct controller *controller, const struct run_id *run, struct arena *arena)
{
    struct short_text name = short_text_printf("run %" PRIu64 " %u", run->job, run->attempt);
    return sign(controller->secret, (struct bytes){ name.text, strlen(name.text) }, arena);
}

struct bytes keys_for_ticket(struct bytes run_key, struct bytes ticket, struct arena *arena)
{
    return sign(run_key, keys_hash(ticket, arena), arena);
}

static void take_secret(void *context, const struct entry *entry)
{
    struct controller *controller = context;
    controller->secret =
        ((const struct cluster_secret *)record_copy(&controller->arena, entry->type, entry->record))->key;
    controller->cluster_id =
        token_key(&controller->arena, sign(controller->secret, (struct bytes){ "cluster", strlen("cluster") },
                                           &controller->arena));
}

bool keys_open(struct controller *controller, struct error *err)
{
    if (!store_load_entries(controller->store, &cluster_secret_type, take_secret, controller, err))
        return false;
    if (controller->secret.size)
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

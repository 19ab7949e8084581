/* membership.h: the files that make a folder a node of a remote cluster, which are a certificate and a list
 * of addresses to dial. */
#pragma once

#include "tls/token.h"
#include "uplink/uplink.h"

struct membership {
    struct arena arena;
    const char *dir;
    struct tls_credentials credentials;
    struct subject subject;
    struct tls *tls;
    string_vector controllers;
    struct bytes next_key; /* The next private key, which is set while a renewal is under way. */
};

/* Exchanges the token for a certificate, and saves the certificate in the folder. This call blocks. */
bool membership_enrol(const char *dir, const struct token *token, const char *node, enum role role,
                      struct error *err);
/* Whether the folder already has a certificate like the one that membership_enrol would get with these
 * arguments. That certificate may have been revoked. */
bool membership_matches(const char *dir, const struct token *token, const char *node, enum role role);
/* Makes the folder, with the credentials of a controller's host. */
bool membership_make_controller_host(const char *dir, const struct authority *authority,
                                     const string_vector *controllers, struct error *err);
void membership_forget(const char *dir);

/* Call membership_close afterwards, even if this fails. */
bool membership_open(struct membership *membership, const char *dir, struct error *err);
/* Acts on the controller's messages about renewing the certificate and about the controllers' addresses.
 * Other messages are ignored. */
void membership_handle(struct membership *membership, struct uplink *uplink, const struct message *message);
void membership_close(struct membership *membership);

/* membership.h: what makes a folder a node of a cluster elsewhere: a certificate, and addresses to dial. */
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
    struct bytes next_key; /* Private. Set while a renewal is under way. */
};

/* Exchanges the token for a certificate, and keeps that in the folder. It blocks. */
bool membership_enrol(const char *dir, const struct token *token, const char *node, enum role role,
                      struct error *err);
/* Whether the folder has a certificate such as that would give. It may have been revoked. */
bool membership_matches(const char *dir, const struct token *token, const char *node, enum role role);
/* Makes the folder, with the credentials of a controller's host. */
bool membership_make_controller_host(const char *dir, const struct authority *authority,
                                     const string_vector *controllers, struct error *err);
void membership_forget(const char *dir);

/* Close it whatever the result. */
bool membership_open(struct membership *membership, const char *dir, struct error *err);
/* Follows what the controller says about renewal and about its addresses. Passes over other messages. */
void membership_handle(struct membership *membership, struct uplink *uplink, const struct message *message);
void membership_close(struct membership *membership);

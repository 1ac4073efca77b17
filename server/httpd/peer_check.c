/* Checks a client's share of the key exchange as RFC 8446 (4.2.8.2) asks, and no more.
 *
 * OpenSSL 3.0 also multiplies the point by the group's order, which is a quarter of a handshake.
 * Where the order is prime, every point on the curve passes that test, and later releases leave it
 * out. libssl has no setting for it, so this takes the place of the function that libssl calls. If
 * a release stops calling it, OpenSSL's own check applies. */
#include "base/scope.h"
#include "base/text.h"

#include <openssl/obj_mac.h>
#include <stdbool.h>
#include <string.h>

static bool has_prime_order(const EVP_PKEY *key)
{
    static const char *const curves[] = {SN_X9_62_prime256v1, SN_secp384r1, SN_secp521r1};
    char name[32];
    if (!EVP_PKEY_is_a(key, "EC") || !EVP_PKEY_get_group_name(key, name, sizeof name, NULL))
        return false;
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        if (strcmp(name, curves[i]) == 0)
            return true;
    return false;
}

__attribute__((visibility("default"))) int EVP_PKEY_derive_set_peer(EVP_PKEY_CTX *ctx,
                                                                    EVP_PKEY *peer)
{
    if (!peer || !has_prime_order(peer))
        return EVP_PKEY_derive_set_peer_ex(ctx, peer, 1);
    /* Not the point at infinity, both coordinates in range, and on the curve. */
    SCOPED(EVP_PKEY_CTX) check = EVP_PKEY_CTX_new_from_pkey(NULL, peer, NULL);
    if (!check || EVP_PKEY_public_check_quick(check) != 1)
        return -1;
    return EVP_PKEY_derive_set_peer_ex(ctx, peer, 0);
}

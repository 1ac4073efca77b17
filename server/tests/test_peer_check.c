/* The check of a client's share must refuse whatever OpenSSL's own refuses. */
#include "base/scope.h"
#include "tests/check.h"

#include <dlfcn.h>

static bool is_accepted(EVP_PKEY *own, EVP_PKEY *peer)
{
    SCOPED(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_pkey(NULL, own, NULL);
    CHECK(context && EVP_PKEY_derive_init(context) == 1);
    bool accepted = EVP_PKEY_derive_set_peer(context, peer) == 1;
    CHECK(accepted == (EVP_PKEY_derive_set_peer_ex(context, peer, 1) == 1));
    return accepted;
}

/* As libssl takes a share from the wire. */
static bool is_share_accepted(EVP_PKEY *own, const unsigned char *share, size_t size)
{
    SCOPED(EVP_PKEY) peer = EVP_PKEY_new();
    CHECK(EVP_PKEY_copy_parameters(peer, own) == 1);
    return EVP_PKEY_set1_encoded_public_key(peer, share, size) == 1 && is_accepted(own, peer);
}

static void test_curve(const char *name)
{
    SCOPED(EVP_PKEY) own = EVP_EC_gen(name);
    SCOPED(EVP_PKEY) client = EVP_EC_gen(name);
    SCOPED(EVP_PKEY) stranger = EVP_EC_gen("P-224");
    unsigned char *share = NULL;
    size_t size = EVP_PKEY_get1_encoded_public_key(client, &share);
    CHECK(is_share_accepted(own, share, size));
    share[size - 1] ^= 1;
    CHECK(!is_share_accepted(own, share, size));
    CHECK(!is_share_accepted(own, (const unsigned char[]){0}, 1)); /* the point at infinity */
    CHECK(!is_accepted(own, stranger));
    OPENSSL_free(share);
}

/* (0, sqrt(b)) has order 2, which only the full check finds. */
static void test_a_curve_with_a_cofactor_keeps_the_full_check(void)
{
    SCOPED(EVP_PKEY) own = EVP_EC_gen("K-283");
    unsigned char share[1 + 2 * 36] = {POINT_CONVERSION_UNCOMPRESSED, [2 * 36] = 1};
    SCOPED(EVP_PKEY) peer = EVP_PKEY_new();
    CHECK(EVP_PKEY_copy_parameters(peer, own) == 1 &&
          EVP_PKEY_set1_encoded_public_key(peer, share, sizeof share) == 1);
    CHECK(!is_accepted(own, peer));
}

int main(void)
{
    CHECK(dlsym(RTLD_DEFAULT, "EVP_PKEY_derive_set_peer") !=
          dlsym(RTLD_NEXT, "EVP_PKEY_derive_set_peer"));
    test_curve("P-256");
    test_curve("P-384");
    test_curve("P-521");
    test_a_curve_with_a_cofactor_keeps_the_full_check();
    return EXIT_SUCCESS;
}

/* What Google's cipher costs in libcrypto alone, in CPU-seconds for each step: cbc-cost BYTES */
#include "common.h"

#include <err.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <time.h>

enum { FRAME_SIZE = 512 << 10 };
static const uint8_t KEY[32], IV[16];

static double seconds_since(clock_t start) { return (double)(clock() - start) / CLOCKS_PER_SEC; }

static double time_cipher(int encrypts, uint8_t *frame, size_t frames) {
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int length;
    int works = cipher && EVP_CipherInit_ex2(cipher, EVP_aes_256_cbc(), KEY, IV, encrypts, NULL) &&
                EVP_CIPHER_CTX_set_padding(cipher, 0);
    clock_t start = clock();
    for (size_t i = 0; works && i < frames; i++)
        works = EVP_CipherInit_ex2(cipher, NULL, NULL, IV, encrypts, NULL) &&
                EVP_CipherUpdate(cipher, frame, &length, frame, FRAME_SIZE);
    if (!works)
        errx(1, "AES-256-CBC failed");
    EVP_CIPHER_CTX_free(cipher);
    return seconds_since(start);
}

static double time_mac(const uint8_t *frame, size_t frames) {
    OSSL_PARAM digest[] = {OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 6),
                           OSSL_PARAM_END};
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    EVP_MAC_CTX *mac = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    uint8_t tag[32];
    int works = mac && EVP_MAC_CTX_set_params(mac, digest);
    clock_t start = clock();
    for (size_t i = 0; works && i < frames; i++)
        works = EVP_MAC_init(mac, KEY, sizeof KEY, NULL) &&
                EVP_MAC_update(mac, frame, FRAME_SIZE) && EVP_MAC_final(mac, tag, NULL, sizeof tag);
    if (!works)
        errx(1, "HMAC-SHA256 failed");
    EVP_MAC_CTX_free(mac);
    EVP_MAC_free(hmac);
    return seconds_since(start);
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: cbc-cost BYTES");
    size_t frames = strtoull(argv[1], NULL, 10) / FRAME_SIZE + 1;
    uint8_t *frame = allocate(FRAME_SIZE);
    announce("cost", ",\"bytes\":%zu,\"encrypt\":%f,\"decrypt\":%f,\"mac\":%f", frames * FRAME_SIZE,
             time_cipher(1, frame, frames), time_cipher(0, frame, frames), time_mac(frame, frames));
}

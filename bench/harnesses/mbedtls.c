#include <mbedtls/x509_crl.h>
#include <mbedtls/x509_crt.h>
#include <mbedtls/x509_csr.h>
#include <stdint.h>

/* Reads the input as a certificate, a revocation list and a signing request. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[4096];
    mbedtls_x509_crt certificate;
    mbedtls_x509_crt_init(&certificate);
    if (mbedtls_x509_crt_parse(&certificate, data, size) == 0)
        mbedtls_x509_crt_info(text, sizeof text, "", &certificate);
    mbedtls_x509_crt_free(&certificate);

    mbedtls_x509_crl list;
    mbedtls_x509_crl_init(&list);
    if (mbedtls_x509_crl_parse(&list, data, size) == 0)
        mbedtls_x509_crl_info(text, sizeof text, "", &list);
    mbedtls_x509_crl_free(&list);

    mbedtls_x509_csr request;
    mbedtls_x509_csr_init(&request);
    if (mbedtls_x509_csr_parse(&request, data, size) == 0)
        mbedtls_x509_csr_info(text, sizeof text, "", &request);
    mbedtls_x509_csr_free(&request);
    return 0;
}

#include "runner/sandbox/certificates.hpp"

#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::array kAuthorityVariables{
    "SSL_CERT_FILE",     "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",    "GIT_SSL_CAINFO",      "PIP_CERT",
    "CARGO_HTTP_CAINFO", "NPM_CONFIG_CAFILE",   "CODEX_CA_CERTIFICATE"};

/// A file of authorities may hold a client's key too.
std::string certificates_in(std::string_view text) {
    std::string found;
    bool is_inside = false;
    for (const std::string& line : split(text, '\n')) {
        if (line.starts_with("-----BEGIN ")) {
            is_inside = line.find("CERTIFICATE-----") != std::string::npos;
        }
        found += is_inside ? line + "\n" : "";
        is_inside = is_inside && !line.starts_with("-----END ");
    }
    return found;
}

}  // namespace

StringMap copy_authorities(const StringMap& environment, const fs::path& folder,
                           bool has_own_store) {
    const bool has_proxy = !variable(environment, "https_proxy").empty() ||
                           !variable(environment, "HTTPS_PROXY").empty();
    StringMap copies;
    for (const char* name : kAuthorityVariables) {
        fs::path file = variable(environment, name);
        if (file.empty() && has_own_store && has_proxy) {
            file = "/etc/ssl/certs/ca-certificates.crt";
        }
        if (std::error_code absent; file.is_absolute() && fs::is_regular_file(file, absent)) {
            copies[name] = folder / (lower(name) + ".pem");
            write_file(copies[name], certificates_in(read_file(file, 16 << 20).value_or("")));
        }
    }
    return copies;
}

}  // namespace pastor

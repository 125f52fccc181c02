#include "connectors/sha256.hpp"

#include <openssl/sha.h>

#include <array>

#include "core/base/text.hpp"

namespace pastor::connectors {

std::string sha256_of(std::string_view bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    ::SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
    return to_hex(std::string(digest.begin(), digest.end()));
}

}  // namespace pastor::connectors

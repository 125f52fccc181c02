#include "core/base/random.hpp"

#include <sys/random.h>
#include <unistd.h>

#include "core/base/error.hpp"

namespace pastor {

std::string random_hex(std::size_t count) {
    std::string digits(count, '\0');
    if (getentropy(digits.data(), count) != 0) {
        throw system_failure("get random bytes");
    }
    for (char& digit : digits) {
        digit = "0123456789abcdef"[static_cast<unsigned char>(digit) % 16];
    }
    return digits;
}

std::string random_uuid() {
    return fmt::format("{}-{}-4{}-a{}-{}", random_hex(8), random_hex(4), random_hex(3),
                       random_hex(3), random_hex(12));
}

}  // namespace pastor

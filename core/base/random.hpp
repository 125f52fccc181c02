#pragma once

#include <string>

namespace pastor {

/// `count` unguessable hexadecimal digits.
std::string random_hex(std::size_t count);

std::string random_uuid();

}  // namespace pastor

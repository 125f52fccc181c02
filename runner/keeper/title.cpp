#include "runner/keeper/title.hpp"

#include <cstring>

#include "core/base/error.hpp"

namespace pastor {

Title::Title(std::span<char*> argv) : room_(argv[1], argv.back() + std::strlen(argv.back())) {}

void Title::set(const Strings& arguments) {
    const std::string text = join(arguments, std::string(1, '\0'));
    if (text.size() > room_.size()) {
        throw Error("runtime_error", "a keeper's command line has no room for its round");
    }
    std::fill(std::copy(text.begin(), text.end(), room_.begin()), room_.end(), '\0');
}

}  // namespace pastor

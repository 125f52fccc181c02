#pragma once

#include <span>

#include "core/base/text.hpp"

namespace pastor {

/// The arguments that `ps` shows for this process, after its program. `keepers_above` reads them.
class Title {
public:
    /// Takes over the memory of the arguments that `main` was given.
    explicit Title(std::span<char*> argv);

    /// Throws if they are longer than those.
    void set(const Strings& arguments);

private:
    std::span<char> room_;
};

}  // namespace pastor

#pragma once

#include <set>

#include "agents/adapter.hpp"

namespace pastor {

/// The project's instructions, which an agent does not find by itself while the project's settings
/// are off. Each file is given once.
class Instructions {
public:
    /// `name` is what the agent's files of instructions are called.
    Instructions(const RoundContext& context, const char* name) : context_(context), name_(name) {}

    /// Those of each folder from the repo's root down to the task's.
    std::string from_the_root() { return above() + here(name_); }
    std::string above();
    std::string here(const char* name);
    /// Those of each folder between the repo's root and a file that the agent turns to.
    std::string for_file(const fs::path& file);

private:
    std::string in(const fs::path& folder, const char* name, const fs::path& within);
    const fs::path& root() const {
        return context_.instructions.empty() ? context_.workdir : context_.instructions;
    }

    const RoundContext& context_;
    const char* name_;
    std::set<fs::path> given_;
};

}  // namespace pastor

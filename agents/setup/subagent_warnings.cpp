#include "agents/setup/subagent_warnings.hpp"

#include <fcntl.h>

#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostWarnings = 10;

bool lists_its_tools(const fs::path& file) {
    const std::string text =
        read_some(Fd(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)).get());
    const std::string front_matter = text.substr(0, text.find("\n---", 3));
    return front_matter.find("\ntools:") != std::string::npos ||
           front_matter.find("\npermission:") != std::string::npos;
}

}  // namespace

Strings subagent_warnings(const Plan& plan, const RoundContext& context) {
    Strings warnings;
    for (const fs::path& root :
         {context.workdir, fs::path(variable(context.environment, "HOME"))}) {
        for (const auto& folder : adapter_for(plan.kind).traits.subagent_folders) {
            std::error_code absent;
            for (const auto& entry : fs::directory_iterator(root / folder, absent)) {
                if (warnings.size() < kMostWarnings && entry.path().extension() == ".md" &&
                    entry.is_regular_file(absent) && !lists_its_tools(entry)) {
                    warnings.push_back(
                        fmt::format("the subagent in {} lists no tools, so it may use all of its "
                                    "parent's; add a line `tools:`",
                                    entry.path().string()));
                }
            }
        }
    }
    return warnings;
}

}  // namespace pastor

#pragma once

#include "agents/round_context.hpp"
#include "core/protocol/plan.hpp"

namespace pastor {

/// In the order of their names.
std::vector<fs::path> attached_files(const RoundContext& context);

struct AttachedImage {
    /// Under a plain name, which any agent's flags and prompts can hold.
    fs::path file;
    std::string media_type;
};

/// Those that go to the model with the prompt: none in a later round, and none that it would refuse
/// for its size.
std::vector<AttachedImage> attached_images(const Plan& plan, const RoundContext& context);

}  // namespace pastor

#include "agents/opencode/models.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor::opencode {
namespace {

struct ModelFamily {
    const char* prefix;
    /// The least of the family, in tokens. Too little only makes it compact early.
    int context;
    int output;
    bool reasons;
    bool sees;
};

/// The first that fits counts. The last is for any other model.
constexpr std::array<ModelFamily, 15> kModelFamilies{{
    {"claude-3-7", 200'000, 64'000, true, true},
    {"claude-3", 200'000, 4096, false, true},
    {"claude-", 200'000, 32'000, true, true},
    {"gpt-oss", 131'072, 32'768, true, false},
    {"gpt-3", 16'385, 4096, false, false},
    {"gpt-4.1", 1'000'000, 32'768, false, true},
    {"gpt-4o", 128'000, 16'384, false, true},
    {"gpt-4", 128'000, 4096, false, false},
    {"gpt-", 272'000, 128'000, true, true},
    {"o3-mini", 200'000, 100'000, true, false},
    {"o3", 200'000, 100'000, true, true},
    {"o4", 200'000, 100'000, true, true},
    {"gemini-2.0", 1'000'000, 8192, false, true},
    {"gemini-", 1'000'000, 65'536, true, true},
    {"", 128'000, 16'384, false, false},
}};

}  // namespace

Json model_entry(const std::string& model, const Json& users_config) {
    const std::string name = lower(model.substr(model.rfind('/') + 1));  // Without a vendor.
    const ModelFamily& family =
        *std::find_if(kModelFamilies.begin(), kModelFamilies.end(),
                      [&](const ModelFamily& known) { return name.starts_with(known.prefix); });
    Json entry{{"limit", {{"context", family.context}, {"output", family.output}}},
               {"reasoning", family.reasons},
               {"attachment", family.sees}};
    entry["modalities"]["input"] = family.sees ? Strings{"text", "image"} : Strings{"text"};
    entry["modalities"]["output"] = Strings{"text"};
    for (const Json& provider : member(users_config, "provider")) {
        const Json& users = member(member(provider, "models"), model.c_str());
        for (const char* key : {"limit", "reasoning", "attachment", "modalities"}) {
            if (!member(users, key).is_null()) {
                entry[key].merge_patch(users[key]);
            }
        }
    }
    return entry;
}

}  // namespace pastor::opencode

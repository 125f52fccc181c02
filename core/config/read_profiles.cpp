#include <fmt/core.h>

#include "core/config/sections.hpp"

namespace pastor {
namespace {

constexpr std::size_t kLongestChain = 16;
/// Every build removes folders of its own. A user who writes this rule gets it whole.
constexpr std::string_view kSparingDeny = "Bash(rm -rf:*)";

/// A profile as it is written, before inheritance.
struct Declared {
    Table table;
    bool built_in;
    std::optional<std::string> description;
    std::optional<std::string> extends;
    std::optional<Mode> mode;
    Strings allow;
    Strings deny;
    Strings ask;
};
using Declarations = std::map<std::string, Declared>;

void declare(Table& file, bool built_in, Declarations& declarations) {
    for (auto& table : file.named_tables("profiles")) {
        check_name(table, "", table.name(), false);
        Declared profile{table,
                         built_in,
                         table.text("description"),
                         table.text("extends"),
                         table.choice<Mode>("mode"),
                         read_patterns(table, "allow"),
                         read_patterns(table, "deny"),
                         read_patterns(table, "ask")};
        table.unused({"agy"}, kNotSupported);
        table.finish();
        // A user's own `review` stays read-only unless it says otherwise.
        const auto replaced = declarations.find(table.name());
        if (replaced != declarations.end() && !profile.mode && !profile.extends) {
            profile.mode = replaced->second.mode;
        }
        declarations.insert_or_assign(table.name(), std::move(profile));
    }
}

Strings ancestry(const std::string& name, Declarations& declarations) {
    Table& table = declarations.at(name).table;
    Strings chain{name};
    while (const auto& parent = declarations.at(chain.front()).extends) {
        if (!declarations.contains(*parent)) {
            if (chain.size() == 1) {
                table.error("extends", fmt::format("there is no profile \"{}\"", clip(*parent, 80)),
                            suggest(*parent, keys_of(declarations)));
            }
            break;
        }
        if (contains(chain, *parent)) {
            table.error("extends", fmt::format("leads in a circle through \"{}\"", *parent),
                        "remove one `extends`, or give this profile a name of its own");
            break;
        }
        if (chain.size() == kLongestChain) {
            table.error("extends", fmt::format("chains more than {} profiles", kLongestChain),
                        "shorten the chain");
            break;
        }
        chain.insert(chain.begin(), *parent);
    }
    return chain;
}

}  // namespace

std::map<std::string, Profile> read_profiles(Table& built_in, Table& settings) {
    Declarations declarations;
    declare(built_in, true, declarations);
    declare(settings, false, declarations);

    std::map<std::string, Profile> profiles;
    for (const auto& [name, declared] : declarations) {
        Profile& profile = profiles[name];
        profile.built_in = declared.built_in;
        profile.description = declared.description;
        profile.extends = declared.extends;
        profile.chain = ancestry(name, declarations);
        for (const auto& link : profile.chain) {
            const Declared& ancestor = declarations.at(link);
            profile.mode = ancestor.mode.value_or(profile.mode);
            for (const auto& pattern : ancestor.allow) {
                profile.allow.push_back({pattern, "profile " + link});
            }
            for (const auto& pattern : ancestor.deny) {
                profile.deny.push_back(
                    {pattern, "profile " + link, ancestor.built_in && pattern == kSparingDeny});
            }
            for (const auto& pattern : ancestor.ask) {
                profile.ask.push_back({pattern, "profile " + link});
            }
        }
    }
    return profiles;
}

}  // namespace pastor

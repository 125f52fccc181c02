#include "profiles/modes/tool_rules.hpp"

#include <fnmatch.h>

#include "core/config/sandbox.hpp"

namespace pastor {
namespace {

bool fits_rule(const std::string& pattern, const std::string& text, int flags = 0) {
    return ::fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

/// `mcp__server` stands for all of its tools. OpenCode parts the two names by one underscore.
bool names_tool(const Rule& rule, const ToolCall& call) {
    const std::string named = replace_all(tool_of(rule.pattern), "__", "_");
    const std::string tool = replace_all(call.tool, "__", "_");
    const bool on_files = !detail_of(rule.pattern).empty();
    return fits_rule(named, tool) || (named.starts_with("mcp_") && tool.starts_with(named + "_")) ||
           (named == "Task" && tool == "Agent") || (on_files && named == "Read" && call.reads()) ||
           ((named == "Edit" || (on_files && named == "Write")) && call.writes());
}

/// As in .gitignore; but `//` begins at the root, and `/` at the repo.
bool names_path(std::string_view written, const fs::path& path, const RulePlaces& places) {
    const bool anywhere = !contains(written.substr(0, written.size() - 1), '/');
    const fs::path root = written.starts_with("//")   ? "/"
                          : written.starts_with("~/") ? fs::path(places.home)
                                                      : places.repo;
    written.remove_prefix(written.starts_with("~/") || written.starts_with("./") ? 2 : 0);
    const std::string pattern = join(split(written, '/'), "/");
    std::error_code ignored;
    for (const fs::path& base : {root, fs::weakly_canonical(root, ignored)}) {
        const std::string relative = path.lexically_relative(base);
        const int flags =
            FNM_LEADING_DIR | (pattern.find("**") == std::string::npos ? FNM_PATHNAME : 0);
        if (begins_with(path, base) &&
            (fits_rule(pattern, relative, flags) ||
             fits_rule(replace_all(pattern, "**/", ""), relative, flags) ||
             (anywhere && fits_rule("*/" + pattern, relative, FNM_LEADING_DIR)))) {
            return true;
        }
    }
    return false;
}

/// Gemini's fetch takes a sentence, which may hold several addresses.
Strings hosts_in(const std::string& text) {
    Strings hosts;
    for (auto at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
        const std::string authority =
            text.substr(at + 3, text.find_first_of("/\\?# \t\n", at + 3) - at - 3);
        hosts.push_back(
            HostPort::parse(authority.substr(authority.rfind('@') + 1)).value_or(HostPort{}).host);
    }
    return hosts;
}

/// What a rule's detail is held against. A path counts both as it is written and where it leads.
Strings objects_of(const ToolCall& call, const RulePlaces& places) {
    Strings objects = call.tool == "WebFetch" ? hosts_in(call.subject) : Strings{};
    for (const auto& written : call.paths) {
        const fs::path path = call.cwd / expand_home(written, places.home);
        std::error_code ignored;
        objects.push_back(path.lexically_normal());
        objects.push_back(fs::weakly_canonical(path, ignored));
    }
    return objects.empty() ? Strings{call.subject} : objects;
}

/// A deny or an ask of `name/**` is about a folder of that name at any depth.
Rule widened(Rule rule) {
    const std::string_view detail = detail_of(rule.pattern);
    if (detail.ends_with("/**") && detail.find('/') == detail.size() - 3 && detail.size() > 3 &&
        !detail.starts_with("./") && !detail.starts_with("~/")) {
        rule.pattern.insert(rule.pattern.find('(') + 1, "**/");
    }
    return rule;
}

bool names_object(const Rule& rule, const ToolCall& call, const std::string& object,
                  const RulePlaces& places) {
    const std::string_view detail = detail_of(rule.pattern);
    if (!names_tool(rule, call) || call.tool == "Bash") {
        return names_tool(rule, call) && (detail.empty() || names_every_command(rule.pattern));
    }
    if (detail.empty() || detail == "*") {
        return true;
    }
    return detail.starts_with("domain:") ? fits_rule(lower(detail.substr(7)), object)
           : call.paths.empty()          ? fits_rule(std::string(detail), object)
                                         : names_path(detail, object, places);
}

}  // namespace

ToolCall edit_by_patch(const std::string& patch, const fs::path& cwd) {
    ToolCall call{"Edit", "", cwd};
    for (const auto& written : split(patch, '\n')) {
        const std::string_view line = trim(written);
        for (const std::string_view lead :
             {"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}) {
            if (line.starts_with(lead)) {
                call.makes_files =
                    call.makes_files || lead == "*** Add File: " || lead == "*** Move to: ";
                call.paths.emplace_back(trim(line.substr(lead.size())));
            }
        }
    }
    call.subject = join(call.paths, " ");
    return call;
}

bool touches(const Rule& rule, const ToolCall& call, const RulePlaces& places) {
    const Strings objects = objects_of(call, places);
    // A host that cannot be read here may be any.
    const bool is_obscure =
        call.tool == "WebFetch" && (contains(objects, "") || objects == Strings{call.subject});
    if ((is_obscure && names_tool(rule, call)) || (call.makes_files && rule.pattern == "Write")) {
        return true;
    }
    return std::any_of(objects.begin(), objects.end(), [&](const std::string& object) {
        return names_object(widened(rule), call, object, places);
    });
}

bool covers(const Rules& allow, const ToolCall& call, const RulePlaces& places) {
    const Strings objects = objects_of(call, places);
    return std::all_of(objects.begin(), objects.end(), [&](const std::string& object) {
        return std::any_of(allow.begin(), allow.end(), [&](const Rule& rule) {
            return names_object(rule, call, object, places);
        });
    });
}

}  // namespace pastor

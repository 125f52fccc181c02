#include "head/gateway/request_rules.hpp"

#include "agents/sessions/fitting.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

/// Several times those of a conversation of a million tokens. Each costs the head time and memory.
constexpr std::ptrdiff_t kMaxRequestValues = 300'000;

/// OpenAI's `shell` is the agent's own only where it says so.
constexpr const char* kHostedShell = "a shell";

/// What rules call a tool that runs at the provider; "" if they have no name for it, and nothing
/// for one that the agent runs.
std::optional<std::string> hosted_as(const std::string& written) {
    const std::string kind = replace_all(lower(written), "_", "");
    const auto is = [&](const char* start) { return kind.starts_with(start); };
    if (is("websearch") || is("googlesearch")) {
        return "WebSearch";
    }
    if (is("webfetch") || is("urlcontext")) {
        return "WebFetch";
    }
    return is(kHostedShell) || is("mcp") || is("code") || is("filesearch") ||
                   is("imagegeneration") || is("openrouter:")
               ? std::optional("")
               : std::nullopt;
}

/// Outside a sandbox the task has the web anyway, and a person may have approved the call.
bool may_use(const Setup& setup, const std::string& tool) {
    if (tool.empty() || setup.containment.enclosed()) {
        return allows_freely(setup.lists, tool);
    }
    return !denies_tool(setup.lists, tool) &&
           (!setup.oversight.refuses(setup.mode) || mentions_tool(setup.lists.allow, tool));
}

/// Anthropic and OpenAI give a tool's kind as its `type`, and Gemini as its key.
void add_kinds_of_tools(const Json& holder, std::set<std::string>& kinds) {
    for (const auto& listed : member(holder, "tools").items()) {
        const Json& tool = listed.value();
        kinds.insert(listed.key());
        kinds.insert(text_at(tool, "type"));
        for (const auto& entry : tool.items()) {
            kinds.insert(entry.key());
        }
        if (text_at(tool, "type") == "shell" &&
            text_at(member(tool, "environment"), "type") != "local") {
            kinds.insert(kHostedShell);
        }
        add_kinds_of_tools(tool, kinds);  // A namespace holds tools of its own.
    }
}

std::set<std::string> kinds_of_tools(const Json& request) {
    std::set<std::string> kinds;
    add_kinds_of_tools(request, kinds);
    for (const Json& item : member(request, "input")) {
        add_kinds_of_tools(item, kinds);
    }
    for (const char* key : {"mcp_servers", "web_search_options"}) {
        kinds.emplace(member(request, key).is_null() ? "" : key);
    }
    // OpenRouter's two ways to ask for a search.
    kinds.emplace(text_at(request, "model").ends_with(":online") || request.contains("plugins")
                      ? "web_search"
                      : "");
    return kinds;
}

}  // namespace

Json outline_of(std::string_view body) {
    constexpr std::size_t kLongest = 256;
    std::string outline;
    for (auto open = body.find('"'); open != std::string_view::npos; open = body.find('"')) {
        auto close = open;
        do {  // A quote closes the string after an even number of backslashes.
            close = body.find('"', close + 1);
        } while (close != std::string_view::npos &&
                 (close - body.find_last_not_of('\\', close - 1)) % 2 == 0);
        if (close == std::string_view::npos) {
            break;
        }
        // A name can be spelt in escapes, at six bytes a letter.
        const std::string_view text = body.substr(open, close - open);
        const bool is_long =
            text.size() > 6 * kLongest ||
            (text.size() > kLongest && text.find("\\u00") == std::string_view::npos);
        outline.append(body.substr(0, is_long ? open + 1 : close)).append(1, '"');
        body.remove_prefix(close + 1);
    }
    outline.append(body);
    if (std::count_if(outline.begin(), outline.end(), [](char c) {
            return c == ',' || c == '[' || c == '{';
        }) > kMaxRequestValues) {
        throw Error("too_large", "a request may hold at most {} values", kMaxRequestValues);
    }
    return parse_json(outline);
}

std::optional<std::string> objection_to(const Json& request, const Setup& setup) {
    if (!request.is_object()) {
        return "a request must be a JSON object";
    }
    if (const Json& background = member(request, "background");
        !background.is_null() && background != false) {
        return "a request in the background cannot be metered";
    }
    for (const auto& kind : setup.guarded() || setup.containment.enclosed()
                                ? kinds_of_tools(request)
                                : std::set<std::string>{}) {
        if (const auto tool = hosted_as(kind); tool && !may_use(setup, *tool)) {
            return fmt::format(
                "the provider would run {} for it, {}", clip(kind, 60),
                tool->empty() ? "out of reach of its rules" : "and it is not allowed " + *tool);
        }
    }
    return std::nullopt;
}

void ask_for_usage(std::string& body, const Json& outline, std::string_view url) {
    if (url.ends_with("/chat/completions") && member(outline, "stream") == true &&
        member(member(outline, "stream_options"), "include_usage") != true) {
        Json request = parse_json(body);
        request["stream_options"] = {{"include_usage", true}};
        body = json_line(request);
    }
}

}  // namespace pastor

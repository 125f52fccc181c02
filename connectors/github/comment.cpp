#include <thread>

#include "connectors/github/forge.hpp"
#include "connectors/post_once.hpp"
#include "connectors/steps.hpp"
#include "core/base/redact.hpp"

namespace pastor::connectors {

/// The marker is in the comment, so an attempt that was cut off after it had posted is found.
void github_comment(const Json& input) {
    Forge forge(input.at("config"));
    const std::string path =
        fmt::format("/issues/{}/comments", input.at("item").at("number").get<std::int64_t>());
    const std::string marker = text_at(input, "marker");
    bool posted = false;
    forge.each(path, [&](const Json& comment) {
        posted = text_at(comment, "body").find(marker) != std::string::npos;
        return !posted;
    });
    if (!posted) {
        // The head has redacted what it knows; a token from `gh` is known only here.
        const std::string body =
            Redactor(StringMap{{"GH_TOKEN", forge.token()}})(text_at(input, "body"));
        post_once(input, [&] {
            forge.require(forge.request("POST", path, {{"body", body + "\n" + marker}}));
        });
        std::this_thread::sleep_for(Seconds(1));  // GitHub asks for a second between writes.
    }
}

}  // namespace pastor::connectors

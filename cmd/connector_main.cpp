#include <unistd.h>

#include "connectors/http.hpp"
#include "connectors/mcp_http.hpp"
#include "connectors/steps.hpp"
#include "core/base/files.hpp"

// The built-in connectors, as a program of their own: the head loads no HTTP or TLS library for
// them, and can end one that hangs like any external connector.
int main(int argc, char** argv) {
    using namespace pastor;
    using namespace pastor::connectors;
    const std::map<Strings, void (*)(const Json&)> steps{
        {{"audit", "syslog"}, audit_to_syslog},
        {{"audit", "url"}, audit_to_url},
        {{"clock", "list"}, clock_list},
        {{"forge", "check"}, forge_check},
        {{"forge", "comment"}, forge_comment},
        {{"forge", "poll"}, forge_poll},
        {{"forge", "push"}, forge_push},
        {{"github-issues", "list"}, forge_list_issues},
        {{"github-prs", "list"}, forge_list_pulls},
        {{"notifier", "list"}, list_presses},
        {{"notifier", "ntfy"}, notify_by_ntfy},
        {{"notifier", "webhook"}, notify_by_webhook},
        {{"paperclip", "list"}, paperclip_list},
        {{"paperclip", "claim"}, paperclip_claim},
        {{"paperclip", "comment"}, paperclip_comment},
        {{"paperclip", "hand-back"}, paperclip_hand_back}};
    if (argc == 4 && std::string_view(argv[1]) == "mcp") {
        try {
            serve_mcp_by_http(argv[2], argv[3]);
        } catch (const std::exception& failure) {
            write_all(STDERR_FILENO, fmt::format("{}\n", failure.what()));
        }
        return 1;
    }
    const auto step = steps.find(Strings(argv + 1, argv + argc));
    if (step == steps.end()) {
        write_all(STDERR_FILENO, "pastor-connector is run by a head; see `pastor connector try`\n");
        return 2;
    }
    try {
        step->second(parse_json(read_all(STDIN_FILENO, 64 << 20, "the request")));
        return 0;
    } catch (const RateLimited& limit) {
        emit({{"type", "error"}, {"message", limit.what()}, {"retry_after", limit.pause}});
    } catch (const std::exception& failure) {
        emit({{"type", "error"}, {"message", failure.what()}, {"code", code_of(failure)}});
    }
    return 1;
}

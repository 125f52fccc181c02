#include "runner/services/service_logs.hpp"

#include "core/base/json.hpp"

namespace pastor {
namespace {

/// Of each service in a round, the first and the last bytes that are kept.
constexpr Pane::Limits kServiceLimits{256 << 10, 64 << 10};
constexpr std::size_t kServiceEntryChars = 32 << 10;
constexpr std::size_t kLinesOfAFailure = 20;

}  // namespace

ServiceLogs::ServiceLogs(const std::map<std::string, Service>& services, const Redactor& redactor,
                         Journal& journal)
    : journal_(journal) {
    for (const auto& [name, service] : services) {
        Log& log = logs_.emplace(name, Log{Pane(kServiceLimits)}).first->second;
        log.pane.redact_with(redactor);
        log.pane.feed(fmt::format("[{}]\n", printable_line(clip(trim(service.command), 500))));
        send(name, log);
    }
}

void ServiceLogs::send(const std::string& name, Log& log) {
    const std::string text = log.pane.take();
    log.last = std::string(last_chars(last_lines(log.last + text, kLinesOfAFailure), 8000));
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view piece = first_chars(rest, kServiceEntryChars);
        journal_.record(event::ServiceOutput{name, std::string(piece)});
        rest.remove_prefix(piece.size());
    }
}

std::optional<std::string> ServiceLogs::on_request(const Json& request) {
    const std::string name = text_at(request, "name");
    Log& log = logs_.at(name);
    const std::string why = clip(text_at(request, "failure") + text_at(request, "end"), 400);
    log.pane.feed(why.empty() ? from_hex(text_at(request, "bytes"))
                              : fmt::format("\n[it {}]\n", why));
    send(name, log);
    if (why.empty() || std::exchange(log.has_ended, true)) {
        return std::nullopt;
    }
    const std::string told = fmt::format("the service {} {}", name, why);
    if (!request.contains("failure")) {
        journal_.warn(told);
        return std::nullopt;
    }
    journal_.show(log.last);
    return told;
}

void ServiceLogs::close() {
    for (auto& [name, log] : logs_) {
        log.pane.close();
        send(name, log);
    }
    logs_.clear();
}

}  // namespace pastor

#include "cmd/cli/local_keep.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/web/files.hpp"
#include "cmd/web/server.hpp"
#include "core/api/head.hpp"
#include "core/base/random.hpp"

namespace pastor::cli {
namespace {

/// The page cannot edit the config or attach to a terminal, and can trust only a repo that a task
/// waits for.
constexpr std::array kPagesOperations{
    "audit",        "board",       "changes",     "inbox.dismiss", "job.run",      "names",
    "outbox.drop",  "outbox.send", "task.answer", "task.close",    "task.compare", "task.diff",
    "task.discard", "task.file",   "task.files",  "task.keep",     "task.read",    "task.resume",
    "task.retry",   "task.review", "task.run",    "task.sandbox",  "task.search",  "task.send",
    "task.trust",   "usage"};

/// In the same time, however much of it is right.
bool is_same_secret(std::string_view given, std::string_view secret) {
    int differences = given.size() == secret.size() ? 0 : 1;
    for (std::size_t at = 0; at < std::min(given.size(), secret.size()); ++at) {
        differences |= given[at] ^ secret[at];
    }
    return differences == 0;
}

void serve_file(WebExchange& exchange) {
    static const StringMap types{{".html", "text/html; charset=utf-8"},
                                 {".css", "text/css; charset=utf-8"},
                                 {".js", "text/javascript; charset=utf-8"},
                                 {".svg", "image/svg+xml"}};
    const std::string& target = exchange.request().target;
    const std::string path = target.substr(0, target.find('?'));
    // Any address that is not a file's is one of the page's own.
    const std::string wanted = contains(path, '.') ? path : "/index.html";
    if (const auto text = web_file(wanted)) {
        return exchange.answer(200, types.at(fs::path(wanted).extension()), *text);
    }
    exchange.answer(404, "text/plain", "there is no such page\n");
}

void serve_api(WebExchange& exchange, Endpoint& head, const std::string& secret) {
    const auto refuse = [&](int status, const Error& why) {
        exchange.answer(status, "application/json", json_line(error_message(why)));
    };
    if (!is_same_secret(exchange.header("authorization"), "Bearer " + secret)) {
        return refuse(401, Error("no_secret", "open the whole link that `pastor ui` printed last"));
    }
    Json request = parse_json(exchange.request().body);
    if (!contains(kPagesOperations, text_at(request, "op"))) {
        return refuse(403, Error("usage_error", "the dashboard cannot do that"));
    }
    request["takes_bundle"] = !head.remote();
    if (text_at(request, "op") != api::TaskKeep::kName) {
        return exchange.relay(head, request);
    }
    exchange.relay(head, request, [&head, keep = request.get<api::TaskKeep>()](const Json& reply) {
        return finish_keeping(head, keep, Received<api::KeptWorkspace>(reply)).json;
    });
}

void ui(const Invocation& call) {
    require_person("serves no dashboard");
    call.head.call(api::Ping{});
    const std::string secret = random_hex(40);
    WebServer server(call.port("--port").value_or(0), [&](WebExchange& exchange) {
        if (exchange.request().method == "POST" && exchange.request().target == "/api") {
            serve_api(exchange, call.head, secret);
        } else {
            serve_file(exchange);
        }
    });
    // After a `#`, the secret is in no request line and no referrer. No browser is started with it,
    // since every user of the computer can read a command line.
    const std::string link = fmt::format("{}/#{}", server.address(), secret);
    if (call.json()) {
        print_json_line({{"url", link}});
    } else {
        print(link + "\n");
    }
    notify("open that link; whoever has it can start tasks as you, until you press Ctrl-C");
    server.run();
}

}  // namespace

Command ui_command() {
    return {"ui",
            "Serve the dashboard on this computer, and print its link",
            "pastor ui",
            {{"--port PORT", "On 127.0.0.1; else any that is free"}, kJson},
            ui};
}

}  // namespace pastor::cli

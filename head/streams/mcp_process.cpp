#include "head/streams/mcp_process.hpp"

#include "core/base/places.hpp"
#include "core/config/load_copy.hpp"
#include "core/config/values.hpp"
#include "core/protocol/json_rpc.hpp"

namespace pastor {
namespace {

constexpr std::size_t kKeptServerErrors = 4096;
constexpr std::size_t kShortestServerSecret = 8;

/// What any program needs to find its tools and to reach the network.
constexpr std::array kUsualVariables{"PATH",
                                     "HOME",
                                     "USER",
                                     "LANG",
                                     "TMPDIR",
                                     "http_proxy",
                                     "https_proxy",
                                     "HTTP_PROXY",
                                     "HTTPS_PROXY",
                                     "no_proxy",
                                     "NO_PROXY",
                                     "SSL_CERT_FILE",
                                     "NODE_EXTRA_CA_CERTS"};

std::string heads_variable(const std::string& name) {
    std::string value = variable(name.c_str());
    if (value.empty()) {
        throw Error(
            "lacking",
            "the head has no {}; set it, and then run `pastor serve stop` and `pastor serve`",
            name);
    }
    return value;
}

}  // namespace

Spawn McpProcess::request_for(const McpServer& server) {
    const std::string home = variable("HOME");
    Spawn request{server.command, current_environment(), home};
    std::erase_if(request.environment,
                  [](const auto& entry) { return !contains(kUsualVariables, entry.first); });
    for (const auto& [name, value] : server.env) {
        if (value.starts_with(kLeftOutMark)) {
            throw Error("config_error",
                        "the last good config lacks the value of {}; run `pastor config check`",
                        name);
        }
        request.environment[name] = expand_home(value, home);
        if (may_hold_secret(name, value)) {
            secrets_[name] = value;
        }
    }
    for (const auto& name : server.pass_env) {
        secrets_[name] = request.environment[name] = heads_variable(name);
    }
    if (server.url) {
        request.argv = {sibling_program("pastor-connector"), "mcp", *server.url,
                        server.key_header.value_or("")};
    }
    if (server.key_env) {
        secrets_[*server.key_env] = request.environment[kMcpKeyVariable] =
            heads_variable(*server.key_env);
    }
    for (auto& word : request.argv) {
        word = expand_home(word, home);
    }
    const auto program = find_program(request.argv.at(0), variable(request.environment, "PATH"));
    if (!program) {
        throw Error("lacking", "{} is not on the head's PATH; give its full path", request.argv[0]);
    }
    request.argv[0] = *program;
    return request;
}

McpProcess::McpProcess(Loop& loop, const McpServer& server, Handlers handlers)
    : handlers_(std::move(handlers)), lines_(kMaxMcpMessageBytes) {
    Spawn request = request_for(server);
    Pipe in = make_pipe();
    Pipe out = make_pipe();
    Pipe errors = make_pipe();
    request.descriptors = {in.read.get(), out.write.get(), errors.write.get()};
    child_.emplace(request);
    input_.emplace(loop, std::move(in.write), Stream::Handlers{.drained = handlers_.drained});
    output_.emplace(loop, std::move(out.read),
                    Stream::Handlers{[this](std::string_view bytes) { on_output(bytes); },
                                     [this] { on_end(); }});
    errors_.emplace(loop, std::move(errors.read), Stream::Handlers{[this](std::string_view bytes) {
                        last_errors_ =
                            last_chars(without_secrets(last_errors_ += bytes), kKeptServerErrors);
                    }});
}

std::string McpProcess::without_secrets(std::string_view text) const {
    std::string clean(text);
    for (const auto& [name, value] : secrets_) {
        if (value.size() >= kShortestServerSecret) {
            const std::string escaped(trim(json_line(value)));
            const std::string mark = fmt::format("[redacted:{}]", name);
            clean = replace_all(replace_all(clean, escaped.substr(1, escaped.size() - 2), mark),
                                value, mark);
        }
    }
    return clean;
}

void McpProcess::on_output(std::string_view bytes) {
    try {
        lines_.append(bytes);
        while (const auto line = lines_.next()) {
            if (line->starts_with('{')) {  // Some servers greet on the wrong stream.
                handlers_.message(parse_json(without_secrets(json_line(parse_json(*line)))));
            }
        }
    } catch (const std::exception& failure) {
        handlers_.ended(fmt::format("it could not be understood: {}", failure.what()));
    }
}

void McpProcess::on_end() {
    errors_->read_remainder();
    const std::string said = join(split(last_lines(trim(last_errors_), 3), '\n'), " ");
    handlers_.ended(said.empty() ? "it exited" : "it exited: " + clip(said, 400));
}

}  // namespace pastor

#include "head/gateway/keys.hpp"

#include <unistd.h>

#include <thread>

#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::chrono::minutes kKeptFor{5};
/// Time for a person to unlock a password manager.
constexpr std::chrono::seconds kKeyTimeout{120};

/// The first line, as `pass show` prints it.
Key checked(const Provider& provider, std::string_view text, const std::string& if_empty) {
    const std::string value(first_line(text));
    const bool is_garbled = printable_line(value) != value;
    if (is_garbled || (value.empty() && !if_empty.empty())) {
        return {"", fmt::format("provider {} has no key: {}; {}", provider.name,
                                is_garbled ? "it holds a control character" : if_empty,
                                key_fix(provider))};
    }
    return {value};
}

Captured run(const Strings& command) {
    try {
        return capture_apart({command}, kKeyTimeout, 64 << 10);
    } catch (const std::exception& failure) {
        return {false, "", failure.what()};
    }
}

}  // namespace

std::string key_fix(const Provider& provider) {
    if (provider.key_env) {
        return fmt::format(
            "export {} and restart the head with `pastor serve stop` and `pastor serve`",
            *provider.key_env);
    }
    return provider.key_command.empty() ? fmt::format("run `pastor secret set {}`", provider.name)
                                        : "fix its key_command";
}

void Keys::fetch(const Provider& provider, const std::shared_ptr<OnKey>& on_key) {
    if (provider.key_env) {
        return (*on_key)(checked(provider, variable(provider.key_env->c_str()),
                                 "the head's environment lacks it"));
    }
    const Strings command = provider.key_command.empty() ? keyring_command("lookup", provider.name)
                                                         : provider.key_command;
    Entry& entry = entries_[command];
    if (std::chrono::steady_clock::now() < entry.good_until) {
        return (*on_key)(Key(entry.key));
    }
    entry.waiting.push_back(on_key);
    if (!entry.lookup) {
        look_up(provider, command, entry);
    }
}

void Keys::look_up(const Provider& provider, const Strings& command, Entry& entry) {
    Pipe result = make_pipe();
    std::thread([provider, command, to_loop = std::move(result.write)] {
        const Captured ran = run(command);
        const std::string if_empty =
            ran.succeeded ? "its key_command printed nothing"
                          : "its key_command failed: " + clip(first_line(ran.errors), 200);
        const Key key = checked(provider, ran.succeeded ? ran.output : "",
                                provider.key_command.empty() ? "" : if_empty);
        const std::string line = json_line({{"value", key.value}, {"failure", key.failure}});
        [[maybe_unused]] const auto written = ::write(to_loop.get(), line.data(), line.size());
    }).detach();

    const auto ended = [&entry] {
        const Json printed = parse_json(std::exchange(entry.printed, {}));
        const Key key = entry.key = {text_at(printed, "value"),
                                     printed.at("failure").get<std::optional<std::string>>()};
        entry.good_until =
            std::chrono::steady_clock::now() + (key.failure ? std::chrono::minutes(0) : kKeptFor);
        const auto waiting = std::exchange(entry.waiting, {});
        entry.lookup.reset();
        for (const auto& caller : waiting) {
            if (const auto on_key = caller.lock()) {
                (*on_key)(key);
            }
        }
    };
    entry.lookup.emplace(
        loop_, std::move(result.read),
        Stream::Handlers{[&entry](std::string_view bytes) { entry.printed += bytes; }, ended});
}

void Keys::forget_all() {
    for (auto& [command, entry] : entries_) {
        entry.key = {};
        entry.good_until = {};
    }
}

}  // namespace pastor

#include <unistd.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/spending.hpp"
#include "core/base/process.hpp"
#include "core/config/provider.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kMaxKeyBytes = 8000;
/// Time for a person to unlock the keyring.
constexpr Seconds kKeyringTimeout{120};

std::string read_key(const std::string& provider) {
    const char* typed = ::isatty(STDIN_FILENO) != 0
                            ? ::getpass(fmt::format("Key for {}: ", provider).c_str())
                            : nullptr;
    std::string key(trim(without_byte_order_mark(
        typed != nullptr ? typed : read_all(STDIN_FILENO, kMaxKeyBytes, "the key"))));
    if (key.empty() || printable_line(key) != key) {
        throw Error("usage_error", "a key is one line of text; give it on stdin, or type it");
    }
    return key;
}

void use_keyring(const std::string& action, const std::string& provider, const std::string& key) {
    Spawn request{keyring_command(action, provider)};
    if (!find_program(request.argv[0], variable("PATH"))) {
        throw Error("no_keyring",
                    "the keyring needs secret-tool; install libsecret-tools, or give the provider "
                    "key_env or key_command");
    }
    Pipe input = make_pipe();
    write_all(std::exchange(input.write, Fd()).get(), key);
    request.descriptors[0] = input.read.get();
    // It fails in silence when there is nothing to clear.
    if (const Captured ran = capture_apart(request, kKeyringTimeout);
        !ran.succeeded && (action == "store" || !ran.errors.empty())) {
        throw Error("no_keyring",
                    "no keyring would take that ({}), and pastor keeps no key in a plain file; "
                    "unlock one, or give the provider key_env or key_command",
                    clip(first_line(ran.errors), 200));
    }
}

void set_secret(const Invocation& call) {
    const std::string name = call.value("PROVIDER").value();
    if (!call.head.call(api::ProviderDescribe{name}).uses_keyring) {
        throw Error("usage_error",
                    "provider {} has key_env or key_command; remove that to use the keyring", name);
    }
    use_keyring("store", name, read_key(name));
    call.head.call(api::AccountRelease{name});
    print(fmt::format("the key for {} is in the keyring\n", name));
}

void remove_secret(const Invocation& call) {
    const std::string name = call.value("PROVIDER").value();
    if (name.starts_with('-')) {
        throw UsageError("PROVIDER is a name from [providers]");
    }
    require_person("removes no key");
    use_keyring("clear", name, "");
    call.head.call(api::KeysForget{});
    print(fmt::format("the keyring has no key for {}\n", name));
}

}  // namespace

Command secret_command() {
    constexpr Option kProvider{"PROVIDER", "A name from [providers]"};
    return {"secret",
            "Keep providers' keys in the system keyring",
            "pastor secret set openrouter",
            {},
            {},
            {{"set",
              "Store a provider's key, from stdin or as it is typed",
              "pastor secret set openrouter",
              {kProvider},
              on_heads_computer(set_secret)},
             {"remove",
              "Remove a provider's key",
              "pastor secret remove openrouter",
              {kProvider},
              on_heads_computer(remove_secret)}}};
}

}  // namespace pastor::cli

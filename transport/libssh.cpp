#include "transport/libssh.hpp"

#include <libssh/callbacks.h>
#include <libssh/libssh.h>
#include <poll.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "transport/refusals.hpp"

namespace pastor {
namespace {

void require_able(bool is_able, std::string_view what) {
    if (!is_able) {
        throw Error("unsupported", "{} that libssh cannot use", what);
    }
}

struct Sinks {
    int output;
    WireNotes& notes;
    bool broken = false;
};

// A callback, because data that libssh buffers instead would wait while its socket looks idle.
int deliver(ssh_session, ssh_channel, void* data, std::uint32_t size, int is_stderr,
            void* context) {
    auto& sinks = *static_cast<Sinks*>(context);
    try {
        const std::string_view bytes(static_cast<char*>(data), size);
        if (is_stderr != 0) {
            sinks.notes.add_errors(bytes);
        } else {
            write_all(sinks.output, bytes);
        }
    } catch (const Error&) {
        sinks.broken = true;
    }
    return static_cast<int>(size);
}

}  // namespace

LibsshSession::LibsshSession() : session_(ssh_new()) {
    if (session_ == nullptr) {
        throw std::bad_alloc();
    }
}

LibsshSession::~LibsshSession() {
    ssh_disconnect(session_);
    ssh_free(session_);
}

std::unique_ptr<LibsshSession> LibsshSession::log_in(const Address& address,
                                                     const SshSettings& settings, Seconds timeout) {
    auto self = std::make_unique<LibsshSession>();
    self->configure(settings, timeout);
    const bool is_connected = ssh_connect(self->session_) == SSH_OK;
    // A server that has answered is there, and only libssh cannot agree with it.
    require_able(is_connected || ssh_get_serverbanner(self->session_) == nullptr, "algorithms");
    self->check(is_connected, fmt::format("reach {} port {}", settings.value("hostname"),
                                          settings.value("port")));

    const auto known = ssh_session_is_known_server(self->session_);
    require_able(known != SSH_KNOWN_HOSTS_ERROR, "known hosts");
    if (known != SSH_KNOWN_HOSTS_OK) {
        const bool changed = known == SSH_KNOWN_HOSTS_CHANGED || known == SSH_KNOWN_HOSTS_OTHER;
        throw Error(
            "runtime_error", "{}",
            explain(changed ? Refusal::changed_host_key : Refusal::unknown_host_key, address));
    }
    require_able(self->authenticate(settings), "a key");
    return self;
}

void LibsshSession::check(bool succeeded, std::string_view action) const {
    if (!succeeded) {
        throw Error("runtime_error", "cannot {}: {}", action, ssh_get_error(session_));
    }
}

void LibsshSession::configure(const SshSettings& settings, Seconds timeout) {
    const auto set = [&](ssh_options_e option, const void* value) {
        require_able(ssh_options_set(session_, option, value) == SSH_OK, "a host, user or setting");
    };
    const auto first_file = [&](const char* keyword) {
        const auto files = settings.files(keyword);
        return files.empty() ? fs::path("/dev/null") : files.front();
    };
    // `ssh -G` has read the config; libssh's own reader differs from it in too many ways.
    const bool no = false;
    const int yes = 1;
    const long seconds = timeout.count();
    set(SSH_OPTIONS_PROCESS_CONFIG, &no);
    set(SSH_OPTIONS_NODELAY, &yes);
    set(SSH_OPTIONS_TIMEOUT, &seconds);
    set(SSH_OPTIONS_KNOWNHOSTS, first_file("userknownhostsfile").c_str());
    set(SSH_OPTIONS_GLOBAL_KNOWNHOSTS, first_file("globalknownhostsfile").c_str());
    for (const auto& [option, keyword] :
         std::initializer_list<std::pair<ssh_options_e, const char*>>{
             {SSH_OPTIONS_HOST, "hostname"},
             {SSH_OPTIONS_PORT_STR, "port"},
             {SSH_OPTIONS_USER, "user"},
             {SSH_OPTIONS_KEY_EXCHANGE, "kexalgorithms"},
             {SSH_OPTIONS_CIPHERS_C_S, "ciphers"},
             {SSH_OPTIONS_CIPHERS_S_C, "ciphers"},
             {SSH_OPTIONS_HMAC_C_S, "macs"},
             {SSH_OPTIONS_HMAC_S_C, "macs"}}) {
        set(option, settings.value(keyword).c_str());
    }
    if (const auto agent = settings.value("identityagent"); agent.starts_with('/')) {
        set(SSH_OPTIONS_IDENTITY_AGENT, agent.c_str());
    }
}

bool LibsshSession::authenticate(const SshSettings& settings) {
    if (settings.uses_agent() && ssh_userauth_agent(session_, nullptr) == SSH_AUTH_SUCCESS) {
        return true;
    }
    const auto files = settings.files("identityfile");
    return std::any_of(files.begin(), files.end(), [&](const fs::path& file) {
        ssh_key key = nullptr;
        const bool accepted =
            ssh_pki_import_privkey_file(file.c_str(), "", nullptr, nullptr, &key) == SSH_OK &&
            ssh_userauth_publickey(session_, nullptr, key) == SSH_AUTH_SUCCESS;
        ssh_key_free(key);
        return accepted;
    });
}

void LibsshSession::carry(const Fd& socket, WireNotes& notes) {
    Sinks sinks{socket.get(), notes};
    ssh_channel_callbacks_struct callbacks{};
    callbacks.size = sizeof callbacks;
    callbacks.userdata = &sinks;
    callbacks.channel_data_function = deliver;

    ssh_channel channel = ssh_channel_new(session_);  // The session frees it.
    check(channel != nullptr && ssh_set_channel_callbacks(channel, &callbacks) == SSH_OK &&
              ssh_channel_open_session(channel) == SSH_OK &&
              ssh_channel_request_exec(channel, "sh") == SSH_OK,
          "start a shell");

    while (!sinks.broken && ssh_channel_poll(channel, 0) >= 0 &&
           ssh_channel_is_open(channel) != 0 && ssh_is_connected(session_) != 0) {
        const bool unsent = (ssh_get_poll_flags(session_) & SSH_WRITE_PENDING) != 0;
        std::array<pollfd, 2> ready{
            {{socket.get(), POLLIN, 0},
             {ssh_get_fd(session_), static_cast<short>(POLLIN | (unsent ? POLLOUT : 0)), 0}}};
        if (::poll(ready.data(), ready.size(), -1) > 0 && ready[0].revents != 0) {
            const std::string bytes = read_some(socket.get(), 32768);
            const auto size = static_cast<std::uint32_t>(bytes.size());
            if (size == 0 ||
                ssh_channel_write(channel, bytes.data(), size) != static_cast<int>(size)) {
                break;
            }
        }
    }
    ssh_remove_channel_callbacks(channel, &callbacks);
}

}  // namespace pastor

#include "runner/walls/gpg_home.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"

namespace pastor {
namespace {

constexpr Seconds kGpgconfTimeout{10};
constexpr std::size_t kMostGpgConnections = 32;
constexpr std::size_t kMostGpgLineBytes = 1002;
constexpr std::size_t kMostGpgBacklog = 64 << 10;

constexpr std::array kPublicKeyrings{"pubring.kbx", "pubring.gpg", "trustdb.gpg", "tofu.db",
                                     "public-keys.d/pubring.db"};
constexpr std::array kOtherGpgFiles{"secring.gpg", ".gpg-v21-migrated", "trustlist.txt"};

constexpr std::array kAgentRequests{"RESET",   "NOP",     "BYE",       "GETINFO",   "HAVEKEY",
                                    "KEYINFO", "READKEY", "SIGKEY",    "SETKEY",    "SETKEYDESC",
                                    "SETHASH", "PKSIGN",  "PKDECRYPT", "ISTRUSTED", "D",
                                    "END",     "CAN"};
constexpr std::array kCardRequests{"SERIALNO", "GETATTR", "GETINFO", "KEYINFO", "READKEY"};
/// Not `putenv`, which sets any variable for a pinentry that runs outside the task.
constexpr std::array kAgentOptions{
    "ttyname",     "ttytype",       "display",         "lc-ctype",
    "lc-messages", "pinentry-mode", "agent-awareness", "allow-pinentry-notify"};

void mirror_gpg_home(const fs::path& users, const fs::path& own) {
    std::error_code absent;
    for (const char* name : kPublicKeyrings) {
        if (fs::is_regular_file(users / name, absent)) {
            make_private_folder((own / name).parent_path());
            fs::copy_file(users / name, own / name, absent);
        }
    }
    for (const auto& entry : fs::directory_iterator(users, absent)) {
        const std::string name = entry.path().filename();
        if (name.find(".conf") != std::string::npos || contains(kOtherGpgFiles, name)) {
            fs::create_symlink(entry, own / name);
        }
    }
    const fs::path keys = "private-keys-v1.d";
    make_private_folder(own / keys);
    for (const auto& entry : fs::directory_iterator(users / keys, absent)) {
        fs::create_symlink(entry, own / keys / entry.path().filename());
    }
}

Fd reach_gpg_agent(const fs::path& socket) {
    try {
        return connect_to(socket);
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::optional<std::string_view> gpg_agent_stand_in(std::string_view request) {
    Strings words = split(request, ' ');
    words.resize(2);
    if (words[0] == "OPTION") {
        return contains(kAgentOptions, words[1].substr(0, words[1].find('=')))
                   ? std::nullopt
                   : std::optional<std::string_view>("OK\n");
    }
    if (words[0] == "SCD" ? contains(kCardRequests, words[1])
                          : contains(kAgentRequests, words[0])) {
        return std::nullopt;
    }
    return "ERR 67109115 Forbidden <GPG Agent>\n";
}

GpgHome::GpgHome(Loop& loop, RoundContext& context, const Strings& writable) : loop_(loop) {
    const auto gpgconf = find_program("gpgconf", variable(context.environment, "PATH"));
    if (!gpgconf) {
        return;
    }
    const std::string named = variable(context.environment, "GNUPGHOME");
    const fs::path users = context.workdir / expand_home(named.empty() ? "~/.gnupg" : named,
                                                         variable(context.environment, "HOME"));
    if (std::any_of(writable.begin(), writable.end(), [&](const std::string& path) {
            return lies_within(users, expand_home(path, variable(context.environment, "HOME")));
        })) {
        return;
    }
    const fs::path own = context.temp / ".gnupg";
    make_private_folder(own);
    if (std::error_code absent; fs::is_directory(users, absent)) {
        mirror_gpg_home(users, own);
        agent_socket_ =
            first_line(capture_apart({{*gpgconf, "--homedir", users, "--list-dirs", "agent-socket"},
                                      context.environment},
                                     kGpgconfTimeout)
                           .output);
    }
    // gpg looks for its socket there, since the task cannot make it a folder in /run/user.
    if (agent_socket_.is_absolute() && reach_gpg_agent(agent_socket_)) {
        acceptor_.emplace(loop, listen_at(own / "S.gpg-agent"),
                          [this](Fd socket) { admit(std::move(socket)); });
    }
    context.environment["GNUPGHOME"] = own;
}

void GpgHome::admit(Fd socket) {
    Fd agent = connections_.size() < kMostGpgConnections ? reach_gpg_agent(agent_socket_) : Fd();
    if (!agent) {
        return;
    }
    const auto connection = connections_.emplace(connections_.end());
    const auto close = [this, connection] { connections_.erase(connection); };
    connection->task = std::make_unique<Stream>(
        loop_, std::move(socket),
        Stream::Handlers{[this, connection](std::string_view bytes) { pass_on(connection, bytes); },
                         close});
    connection->agent = std::make_unique<Stream>(
        loop_, std::move(agent),
        Stream::Handlers{[connection](std::string_view bytes) { connection->task->write(bytes); },
                         close});
}

void GpgHome::pass_on(Connections::iterator connection, std::string_view bytes) {
    std::string& unread = connection->unread += bytes;
    for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos;
         unread.erase(0, end + 1)) {
        if (const auto reply = gpg_agent_stand_in(std::string_view(unread).substr(0, end))) {
            connection->task->write(*reply);
        } else if (end < kMostGpgLineBytes) {
            connection->agent->write(std::string_view(unread).substr(0, end + 1));
        } else {
            connections_.erase(connection);  // The agent would read its end as another request.
            return;
        }
    }
    if (unread.size() + connection->task->unwritten() + connection->agent->unwritten() >
        kMostGpgBacklog) {
        connections_.erase(connection);
    }
}

}  // namespace pastor

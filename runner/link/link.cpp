#include "runner/link/link.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "core/base/error.hpp"
#include "core/base/memory_file.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/link/follower.hpp"
#include "runner/link/spare_keepers.hpp"
#include "runner/link/streams.hpp"
#include "runner/round/linux.hpp"
#include "runner/round/login.hpp"
#include "runner/workspace/removal.hpp"

namespace pastor {
namespace {

/// Journals wait on disk, not here, while the head is slow to read.
constexpr std::size_t kMostUnwritten = 256 << 10;
constexpr Seconds kFirstPingTimeout{300};
constexpr std::chrono::milliseconds kReleaseDelay{10};
constexpr const char* kNoRecord = "the machine has no record of it";

/// Ends the link before this one, which may still hold a half-open connection. With one link at
/// a time, no round can be claimed after the head was told that it is not.
Fd take_over(const fs::path& root) {
    Fd file = open_file(root / "link.lock", O_RDWR | O_CREAT);
    for (int attempt = 0; attempt < 500; ++attempt) {
        struct flock lock {};
        lock.l_type = F_WRLCK;
        if (::fcntl(file.get(), F_SETLK, &lock) == 0) {
            return file;
        }
        if (::fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid > 0) {
            ::kill(lock.l_pid, attempt < 200 ? SIGTERM : SIGKILL);
        }
        ::usleep(10'000);
    }
    throw Error("runtime_error", "another link holds {} and does not end", root.string());
}

struct Delegated {
    std::string answer;
    std::optional<Stream> stream;
};

class Link {
public:
    Link(Loop& loop, const fs::path& root, StringMap environment, bool on_head_machine)
        : loop_(loop),
          on_head_machine_(on_head_machine),
          root_(root),
          claims_(root),
          environment_(std::move(environment)),
          // Handled on the loop, so that it cannot come between a claim and its keeper.
          termination_(loop, {SIGTERM, SIGHUP, SIGINT}, [&loop] { loop.stop(); }),
          silence_(loop),
          streams_(loop, root,
                   [this](const MachineFrame& frame) {
                       send(frame);
                       return to_head_.unwritten() < kMostUnwritten / 2;
                   }),
          to_head_(loop, Fd(STDOUT_FILENO),
                   {.drained =
                        [this] {
                            relay_all();
                            streams_.pause(false);
                        }}),
          from_head_(
              loop, Fd(STDIN_FILENO),
              {[this](std::string_view bytes) { on_data(bytes); }, [&loop] { loop.stop(); }}) {
        frame::Hello hello = claims_.hello();
        hello.room = room();
        send(hello);
        on_data({});
    }

private:
    void send(const MachineFrame& frame) { to_head_.hand_over(encode(frame)); }
    Room room() const { return free_room(variable(environment_, "HOME")); }

    void on_data(std::string_view bytes) {
        lines_.append(bytes);
        while (const auto line = lines_.next()) {
            std::visit([this](const auto& frame) { handle(frame); }, decode_head_frame(*line));
        }
        silence_.set(timeout_, [this] { loop_.stop(); });
    }

    void handle(const frame::Start& start) {
        const std::string& launch = start.plan.launch;
        if (!claims_.claimed(launch)) {
            try {
                keepers_.assign(claims_.claim(start), start.plan);
            } catch (const std::exception& failure) {
                return turn_down(start, failure.what());
            }
        }
        follow(launch, 0);
        relay(launch);
    }

    /// With a full disk the round goes back, or this machine would fail a whole queue in seconds.
    void turn_down(const frame::Start& start, std::string_view why) {
        Room left = room();
        const bool is_full = left.disk < kFullDiskBytes + std::ssize(start.prompt);
        if (is_full) {
            claims_.withdraw(start.plan.launch);
            left.disk = 0;
            send(frame::Pong{left});
        }
        send(frame::Gone{start.plan.launch, !is_full,
                         fmt::format("it could not be started: {}", why)});
    }

    void handle(const frame::Follow& request) {
        if (!claims_.claimed(request.launch)) {
            return send(frame::Gone{request.launch, false, kNoRecord});
        }
        follow(request.launch, request.seq);
        relay(request.launch);
    }

    void handle(const frame::Tell& tell) {
        if (const auto found = followers_.find(tell.launch); found != followers_.end()) {
            found->second.tell(tell.order);
        } else if (!claims_.claimed(tell.launch)) {
            send(frame::Gone{tell.launch, false, kNoRecord});
        }
    }

    void handle(const frame::Release& release) {
        follow(release.launch, 0).release();
        relay(release.launch);
    }

    void handle(const frame::WorkspaceRequest& order) { delegate({"tend", root_}, order); }
    void handle(const frame::Examine& order) {
        delegate({"examine", root_, on_head_machine_ ? "local" : "remote"}, order);
    }

    /// To a process of its own, since git or an agent may take its time. It reads its order,
    /// which may hold an agent's keys, and prints its answer.
    void delegate(Strings arguments, const HeadFrame& order) {
        const Fd input = file_in_memory(encode(order));
        Pipe answer = make_pipe();
        arguments.insert(arguments.begin(), own_executable());
        spawn({std::move(arguments), environment_, "/", {input.get(), answer.write.get(), -1}});
        const auto child = delegated_.emplace(delegated_.end());
        const auto ended = [this, child] {
            if (child->answer.ends_with('\n')) {
                to_head_.write(child->answer);
            }
            delegated_.erase(child);
        };
        child->stream.emplace(
            loop_, std::move(answer.read),
            Stream::Handlers{[child](std::string_view bytes) { child->answer += bytes; }, ended});
    }

    void handle(const frame::Flow& flow) { streams_.handle(flow); }
    void handle(const frame::Credit& credit) { streams_.handle(credit); }
    void handle(const frame::Shut& shut) { streams_.handle(shut); }

    void handle(const frame::Ping& ping) {
        timeout_ = ping.timeout;
        send(frame::Pong{room()});
        renew();
    }

    void handle(const frame::Renew& order) {
        lifetime_ = order.lifetime;
        renew();
    }

    /// For the main process of a pool's machine, which waits until that time.
    void renew() const {
        if (lifetime_) {
            const auto until = std::chrono::ceil<Seconds>(current_time()) + *lifetime_;
            write_file(root_ / "until.new", std::to_string(until.time_since_epoch().count()));
            fs::rename(root_ / "until.new", root_ / "until");
        }
    }

    Follower& follow(const std::string& launch, std::int64_t seq) {
        const auto changed = [this, launch] { loop_.post([this, launch] { relay(launch); }); };
        return followers_.try_emplace(launch, loop_, claims_, launch, seq, changed).first->second;
    }

    void relay(const std::string& launch) {
        const auto found = followers_.find(launch);
        if (found == followers_.end()) {
            return;
        }
        Follower& follower = found->second;
        while (to_head_.unwritten() < kMostUnwritten) {
            const auto frame = follower.next();
            if (!frame) {
                break;
            }
            send(*frame);
        }
        if (follower.is_over()) {
            if (follower.released()) {
                release_soon(launch);
            }
            followers_.erase(found);
        }
    }

    /// Not at once: the start of the next round often follows, and should not wait for the disk.
    void release_soon(const std::string& launch) {
        to_release_.insert(launch);
        if (!release_.pending()) {
            release_.set(kReleaseDelay, [this] {
                const auto release = [this, launches = std::exchange(to_release_, {})] {
                    for (const auto& each : launches) {
                        remove_scratch_workspace(root_, each);
                        claims_.release(each);
                    }
                };
                remover_.post(release, [this] { send(frame::Pong{room()}); });
            });
        }
    }

    void relay_all() {
        for (const auto& launch : keys_of(followers_)) {
            relay(launch);
        }
    }

    Loop& loop_;
    bool on_head_machine_;
    fs::path root_;
    Claims claims_;
    StringMap environment_;

    Signals termination_;
    Seconds timeout_ = kFirstPingTimeout;
    std::optional<Seconds> lifetime_;
    Timer silence_;
    Streams streams_;
    LineBuffer lines_{kMaxHeadFrameBytes};
    std::map<std::string, Follower> followers_;
    std::list<Delegated> delegated_;
    std::set<std::string> to_release_;
    Timer release_{loop_};
    SpareKeepers keepers_{loop_, root_, environment_, on_head_machine_};
    Worker remover_{loop_};
    Stream to_head_;
    Stream from_head_;
};

}  // namespace

void serve_link(const fs::path& root, bool on_head_machine) {
    StringMap environment = read_login(current_environment(), on_head_machine).environment;
    make_private_folder(root);
    const Fd lock = take_over(root);
    (void)std::signal(SIGCHLD, SIG_IGN);  // Keepers are not waited for.

    // Or each piece of a stream would take its memory from the system anew.
    ::mallopt(M_TRIM_THRESHOLD, 512 << 10);
    Loop loop;
    const Link link(loop, root, std::move(environment), on_head_machine);
    loop.run();
}

}  // namespace pastor

#include "head/streams/programs.hpp"

#include <fmt/core.h>

#include <csignal>

#include "core/base/memory_file.hpp"
#include "core/base/places.hpp"
#include "core/base/sockets.hpp"
#include "core/protocol/seed_order.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

/// As many as a sandbox's proxy takes.
constexpr std::size_t kMostTunnels = 128;

StreamServer serve_by_runner(Strings arguments) {
    arguments.insert(arguments.begin(), sibling_program("pastor-runner"));
    Spawn request{std::move(arguments)};
    auto [near, far] = make_socket_pair();
    request.descriptors = {far.get(), far.get(), -1};
    return {std::move(near), std::make_shared<ChildProcess>(request)};
}

}  // namespace

ChildProcess::~ChildProcess() {
    ::kill(-id_, SIGKILL);
    wait_for(id_);
}

StreamServer serve_repo(const Board& board, const fs::path& folder, const StreamRequest& request) {
    const Task& task = request.task;
    if (!gets_repo_from_head(board, task) || task.state() != State::starting ||
        request.others > 0) {
        throw Error("refused", "the head sends a repo only as its task starts");
    }
    if (request.subject.size() > 4096 ||
        request.subject.find_first_not_of("0123456789abcdef,") != std::string::npos) {
        throw Error("refused", "that is no list of commits");
    }
    const Preparation& preparation = task.setup->preparation;
    const SeedOrder order{
        .repo = task.request->repo.value(),
        .ref = task.start && task.start->is_pushed ? std::nullopt : task.request->ref,
        .commit = task.request->commit,
        .foundation = is_commit_id(task.foundation()) && task.start ? task.foundation() : "",
        .known = split(request.subject, ','),
        .copy = files_to_copy(preparation, task.setup->containment)};
    return serve_by_runner({"seed", folder / task.lease.value_or("machines"), json_line(order)});
}

StreamServer serve_bundle(const StreamRequest& request, const std::optional<std::string>& bundle) {
    if (request.task.state() != State::starting || request.others > 0 || !bundle) {
        throw Error("refused", "the head has no copy of it to send");
    }
    const std::string bytes = from_hex(*bundle);
    const Fd file = file_in_memory(fmt::format("ok\n{}\n{}", bytes.size(), bytes));
    auto [near, far] = make_socket_pair();
    Spawn copy{{"/bin/cat"}};
    copy.descriptors = {file.get(), far.get(), -1};
    return {std::move(near), std::make_shared<ChildProcess>(copy)};
}

StreamServer serve_vm(const StreamRequest& request) {
    const Task& task = request.task;
    const Containment& containment = task.setup->containment;
    if (!task.lease || containment.level != Isolation::vm || !HostPort::parse(request.subject)) {
        throw Error("refused", "the head connects only a VM, and only to a host");
    }
    if (request.others >= kMostTunnels) {
        throw Error("runtime_error", "a task may have {} connections at once", kMostTunnels);
    }
    Strings arguments{"reach", request.subject};
    for (const Strings& hosts :
         {containment.sandbox.network, task.placement()->opened,
          task.round.started_at ? Strings{} : task.setup->preparation.repo.setup_network}) {
        arguments.insert(arguments.end(), hosts.begin(), hosts.end());
    }
    return serve_by_runner(std::move(arguments));
}

}  // namespace pastor

#include "runner/workspace/requests.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "runner/round/secrets.hpp"
#include "runner/workspace/collect.hpp"
#include "runner/workspace/diff.hpp"
#include "runner/workspace/durability.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/ignored_files.hpp"
#include "runner/workspace/keep.hpp"
#include "runner/workspace/removal.hpp"
#include "runner/workspace/snapshot.hpp"

namespace pastor {
namespace {

using Action = frame::WorkspaceRequest::Action;

constexpr std::size_t kBundlePieceBytes = 256 << 10;
constexpr std::size_t kPatchChars = 32 << 10;

class RequestHandler {
public:
    RequestHandler(const fs::path& claims, const frame::WorkspaceRequest& order, Fd output)
        : order_(order),
          output_(std::move(output)),
          folder_(claims, order.task),
          // A look at a running task must not hold up the end of its round.
          lock_(order.action == Action::peek ? Fd() : lock_repository(folder_.path)) {}

    void run() {
        try {
            record_ = folder_.load().value_or(WorkspaceRecord{});
            switch (order_.action) {
                case Action::collect:
                    return collect_changes();
                case Action::make_branch:
                    return answer({.branch = keep_as_branch()});
                case Action::peek:
                    return peek();
                case Action::read_bundle:
                    return read_bundle();
                case Action::release:
                    return release();
                case Action::tidy:
                    return record_.checked_out ? answer({.checkout = record_.shown()}) : remove();
                case Action::remove:
                    return remove();
            }
        } catch (const std::exception& failure) {
            answer({.error = redactor()(failure.what())});
        }
    }

private:
    void answer(frame::WorkspaceReply reply) const {
        reply.task = order_.task;
        reply.action = order_.action;
        if (output_) {
            write_all(output_.get(), encode(MachineFrame(std::move(reply))));
        }
    }

    Redactor redactor() const {
        StringMap environment = environment_;
        StringMap secrets = order_.plan ? withhold_secrets(environment, *order_.plan) : StringMap{};
        secrets.merge(copied_secrets(folder_));
        return Redactor(secrets);
    }

    View view(View::Scope scope = View::Scope::whole) const {
        if (!record_.checked_out) {
            throw Error("runtime_error", "the machine no longer has its workspace");
        }
        const bool is_limited = order_.plan && order_.plan->containment.enclosed();
        return {folder_, environment_,
                is_limited ? std::optional(order_.plan->containment.sandbox.memory) : std::nullopt,
                scope};
    }

    std::string keep_as_branch() const {
        if (!order_.plan || !order_.plan->change) {
            return make_branch(view(), order_.branch, order_.may_rename);
        }
        const fs::path scratch = folder_.path / "again.git";
        remove_tree(scratch);
        std::string branch = make_branch_again(scratch, order_, environment_);
        remove_tree(scratch);
        return branch;
    }

    void answer_with_diff(const event::Changed& changed, std::string_view rest) const {
        answer({.last = false, .changed = changed});
        while (!rest.empty()) {
            const std::string_view piece = first_chars(rest, kPatchChars);
            answer({.bytes = std::string(piece), .last = false});
            rest.remove_prefix(piece.size());
        }
        answer({});
    }

    /// What this reads goes only to a person, and is never kept.
    void peek() const {
        const View running = view(View::Scope::while_running);
        const Diff diff = make_diff_to_tree(running, redactor(), take_snapshot(running).tree);
        answer_with_diff({.any = !diff.stat.empty(), .stat = diff.stat}, diff.patch);
    }

    void collect_changes() {
        if (record_.checked_out && !fs::exists(record_.checkout)) {
            if (record_.in_use) {
                throw Error("runtime_error", "{} has been removed", record_.checkout);
            }
            return answer({});  // What was collected still stands.
        }
        Collected collected = collect(view(), redactor(), order_.subject);
        // With the view gone, this counts nothing that lies beneath an overlay.
        collected.changed.disk_bytes = collected.changed.any ? disk_bytes_of(record_.outer) : 0;

        record_.in_use = false;
        folder_.save(record_);
        answer_with_diff(collected.changed, collected.diff);
        if (collected.changed.any) {
            // After the answer, since a busy disk must not make it late. The round ends after this.
            sync_workspace(folder_, record_);
        } else {
            remove_workspace(folder_, environment_);
        }
    }

    void read_bundle() const {
        // It goes with each new tip, so two who ask at once read the same bytes.
        if (!fs::exists(folder_.bundle())) {
            make_bundle(view(View::Scope::collected_only));
        }
        const auto size = static_cast<std::int64_t>(fs::file_size(folder_.bundle()));
        if (size > kMaxBundleBytes) {
            throw Error("too_large",
                        "the change takes {}, and at most {} can travel; it stays on its machine, "
                        "where `pastor task shell` gets you to it",
                        format_size(size), format_size(kMaxBundleBytes));
        }
        const Fd file = open_file(folder_.bundle(), O_RDONLY);
        ::lseek(file.get(), order_.offset, SEEK_SET);
        const std::string piece = read_some(file.get(), kBundlePieceBytes);
        answer({.offset = order_.offset,
                .bytes = to_hex(piece),
                .last = order_.offset + std::ssize(piece) >= size});
    }

    void release() {
        if (record_.in_use) {
            return answer({.left = {"Another round has begun in it."}, .stays = true});
        }
        const Strings unsaved = record_.checked_out && fs::exists(record_.checkout)
                                    ? unsaved_work(view(), redactor())
                                    : Strings{};
        if (unsaved.empty()) {
            remove();
        } else {
            record_.kept = Git::without_user_config(folder_.repository(), environment_)
                               .commit(kTipRef)
                               .value_or("");
            folder_.save(record_);
            answer({.left = unsaved, .stays = true});
        }
    }

    void remove() {
        answer({.left = unregister_worktree(folder_, environment_)});
        output_ = Fd();
        remove_workspace(folder_, environment_);
        // A task that was kept can go on, until it is pruned.
        std::error_code absent;
        if (order_.action != Action::release || !fs::exists(folder_.conversation(), absent) ||
            fs::is_empty(folder_.conversation(), absent)) {
            remove_tree(folder_.path);
        }
    }

    const frame::WorkspaceRequest& order_;
    Fd output_;
    StringMap environment_ = current_environment();
    WorkspaceFolder folder_;
    Fd lock_;
    WorkspaceRecord record_;
};

}  // namespace

void serve_workspace_request(const fs::path& claims, const frame::WorkspaceRequest& order,
                             Fd output) {
    RequestHandler(claims, order, std::move(output)).run();
}

}  // namespace pastor

#include "runner/round/folders.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/round_context.hpp"
#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "runner/round/linux.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {
namespace {

constexpr auto kRememberReleased = std::chrono::days(30);
constexpr std::size_t kSmallFile = 1 << 20;

std::string load_instance(const fs::path& root) {
    const fs::path file = root / "instance";
    std::string instance = read_file(file, kSmallFile).value_or("");
    if (instance.empty()) {
        instance = random_hex(16);
        write_file(file, instance);
        ::fsync(open_file(file, O_RDONLY).get());
        sync_folder(root);
    }
    return instance;
}

/// Once after each boot, so that no round needs a file for it while it starts.
void mark_rounds_of_earlier_boot(const fs::path& root, const std::string& boot) {
    // A link, since that can be made on a full disk.
    const fs::path known = root / "boot";
    if (std::error_code absent;
        fs::read_symlink(known, absent) == "id-" + std::string(trim(boot))) {
        return;
    }
    for (const auto& entry : fs::directory_iterator(root / "rounds")) {
        if (const RoundFolder round{entry}; entry.is_directory() && !fs::exists(round.boot())) {
            write_file(round.boot(), "");
        }
    }
    fs::remove(known);
    fs::create_symlink("id-" + std::string(trim(boot)), known);
}

/// Moving a file costs less than making one. A task may have put anything in its place.
void reuse_as_empty_file(const fs::path& file, const fs::path& place) {
    if (::rename(file.c_str(), place.c_str()) != 0 ||
        !Fd(::open(place.c_str(), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))) {
        remove_tree(place);
        write_file(place, "");
    }
}

}  // namespace

fs::path RoundFolder::make_temp(const fs::path& parent) const {
    // Short, since sockets are made in it; and linked first, so that a crash cannot leak it.
    fs::path folder = fs::canonical(parent) / ("pastor-" + random_hex(12));
    fs::create_symlink(folder, temp());
    if (::mkdir(folder.c_str(), 0700) != 0) {
        fs::remove(temp());
        throw system_failure("make " + folder.string());
    }
    return folder;
}

void RoundFolder::remove_temp() const {
    std::error_code ignored;
    if (const fs::path folder = fs::read_symlink(temp(), ignored); !folder.empty()) {
        fs::remove_all(folder, ignored);
    }
}

std::optional<fs::path> RoundFolder::unsent_files() const {
    for (const fs::path& out : {out_in(path), out_in(inside().path)}) {
        if (std::error_code absent; fs::is_directory(fs::symlink_status(out, absent))) {
            fs::permissions(out, fs::perms::owner_all, absent);
            return fs::is_empty(out, absent) ? std::nullopt : std::optional(out);
        }
    }
    return std::nullopt;
}

Claims::Claims(const fs::path& root)
    : rounds_(root / "rounds"), released_(root / "released"), boot_(boot_id()) {
    make_private_folder(rounds_);
    make_private_folder(released_);
    instance_ = load_instance(root);
    try {
        mark_rounds_of_earlier_boot(root, boot_);
    } catch (const std::exception&) {
        // On a full disk the link has to start all the same, since it is what makes room.
    }
    for (const auto& entry : fs::directory_iterator(released_)) {
        if (entry.last_write_time() + kRememberReleased < fs::file_time_type::clock::now()) {
            remove_tree(entry);
        }
    }
}

frame::Hello Claims::hello() const {
    frame::Hello hello{kProtocolVersion, instance_, {}, 0};
    for (const fs::path* parent : {&rounds_, &released_}) {
        for (const auto& entry : fs::directory_iterator(*parent)) {
            const std::string launch = entry.path().filename();
            const auto task = task_of_launch(launch);
            hello.highest_task = std::max(hello.highest_task, task.value_or(0));
            if (task && parent == &rounds_) {
                hello.claims.push_back(launch);
            }
        }
    }
    hello.workspaces = tasks_with_workspaces(rounds_.parent_path());
    return hello;
}

RoundFolder Claims::folder(const std::string& launch) const {
    if (!task_of_launch(launch)) {
        throw Error("protocol_error", "\"{:.80}\" is not a launch id", launch);
    }
    return {rounds_ / launch};
}

bool Claims::claimed(const std::string& launch) const {
    return fs::exists(folder(launch).path) || fs::exists(released_ / launch);
}

RoundFolder Claims::claim(const frame::Start& start) const {
    RoundFolder round = folder(start.plan.launch);
    fs::create_directory(round.path);

    write_file(round.prompt(), start.prompt);
    check_attachments(start.attachments);
    for (const Attachment& file : start.attachments) {
        const fs::path folder =
            attachments_in(start.plan.containment.enclosed() ? round.inside().path : round.path);
        fs::create_directories(folder);
        write_file(folder / file.name, from_hex(file.bytes));
    }
    write_file(round.journal(), "");
    return round;
}

void Claims::release(const std::string& launch) const {
    const RoundFolder round = folder(launch);
    if (fs::exists(round.path)) {
        reuse_as_empty_file(round.prompt(), released_ / launch);
        if (const auto out = round.unsent_files()) {
            fs::rename(*out, round.kept_out());
        }
        for (const RoundFolder& folder : {round.of_setup(), round}) {
            folder.remove_temp();
            remove_tree(folder.path);
        }
    }
}

fs::path Claims::keep_journal(const std::string& launch) const {
    fs::path kept = released_ / (launch + ".journal");
    std::error_code kept_already;
    fs::create_hard_link(folder(launch).journal(), kept, kept_already);
    return kept;
}

std::string Claims::cause_of_loss(const std::string& launch) const {
    const RoundFolder round = folder(launch);
    if (!fs::exists(round.path)) {
        return "it has already run on this machine, and its result went to another copy of the "
               "head";
    }
    if (read_file(round.boot(), kSmallFile).value_or(boot_) != boot_) {
        return "the machine rebooted while it was running";
    }
    if (!fs::exists(round.journal())) {
        return "its link was killed as it began";
    }
    const std::string log(trim(read_file(round.log(), kSmallFile).value_or("")));
    if (!log.empty()) {
        return "its keeper failed: " + clip(last_lines(log, 1), 500);
    }
    if (std::error_code unknown; fs::space(round.path, unknown).available < kFullDiskBytes) {
        return "its keeper ended, and the machine's disk is full";
    }
    return "its keeper was killed: by hand, for memory or disk, at logout, by a crash, or by a "
           "restart of the machine";
}

}  // namespace pastor

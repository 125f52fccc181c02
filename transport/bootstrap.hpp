#pragma once

#include <map>

#include "core/base/files.hpp"

namespace pastor {

/// Where the runner lives, under a machine's home.
constexpr const char* kRunnerFolder = ".local/state/pastor/runner";

/// Of the folder in its `heads` that one link keeps its state in.
inline std::string claims_name(const std::string& head_id, const std::string& link) {
    return head_id + "." + link;
}

/// The runner program that this head puts on its machines.
class RunnerImage {
public:
    explicit RunnerImage(const fs::path& file);

    const std::string& hash() const { return hash_; }
    std::size_t size() const { return size_; }
    /// Read anew each time, from the file as it was when the head started.
    std::string bytes() const;

private:
    Fd file_;
    std::size_t size_;
    std::string hash_;
};

/// This computer's runner, and those for other architectures, which lie beside it with names such
/// as `pastor-runner-aarch64`. All are opened at once, so that an upgrade mixes no versions.
class Runners {
public:
    explicit Runners(const fs::path& own);

    /// By what `uname -sm` prints. Throws an `Error` if there is none.
    const RunnerImage& for_system(std::string_view system) const;

private:
    std::map<std::string, RunnerImage, std::less<>> images_;
};

/// Talks a shell into becoming the link, installing the runner first if need be.
///
/// Each answer comes on a line with a random marker, so that whatever banners and rc files print
/// is passed over. Nothing is sent before the last command has answered, because a shell may
/// read ahead of the command that it is running.
class Bootstrap {
public:
    struct Target {
        /// Where the runner lives on the head's own computer; empty for any other.
        fs::path root;
        std::string claims;
        std::optional<std::string> runner_dir = {};
    };

    Bootstrap(const Runners& runners, Target target);

    std::string opening() const;

    /// What to send in reply, if anything. Throws an `Error` for a machine that cannot serve.
    std::string on_line(std::string_view line);

    /// Whether the lines from here on are frames.
    bool done() const { return done_; }
    bool uploads() const { return uploaded_; }

private:
    std::string say(std::string_view words) const;
    std::string root_script() const;
    std::string start_script() const;

    const Runners& runners_;
    const RunnerImage* runner_ = nullptr;
    Target target_;
    std::string marker_;
    bool uploaded_ = false;
    bool done_ = false;
};

}  // namespace pastor

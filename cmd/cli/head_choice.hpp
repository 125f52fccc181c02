#pragma once

#include "cmd/cli/endpoint.hpp"
#include "core/base/text.hpp"
#include "core/config/client.hpp"

namespace pastor::cli {

/// What a person calls this computer's own head, in `--head`.
constexpr const char* kLocalHead = "local";
/// `pastor bridge --stream` prints this before its first line, which a login's chatter may precede.
constexpr std::string_view kBridgeMark = "pastor-bridge ";

fs::path client_file();

/// The head that `--head`, `PASTOR_HEAD` or client.toml names; else this computer's.
class ChosenHead : public Endpoint {
public:
    void aim(const std::string& target) override {
        flag_ = target;
        chosen_.reset();
    }
    std::optional<RemoteHead> remote() const override;
    void give_back(Fd connection, IfDown if_down) override;

protected:
    Fd connect(IfDown if_down) override;

private:
    std::optional<RemoteHead> choose() const;

    std::optional<std::string> flag_;
    /// Once for each process, so that `pastor head set` sends no open dashboard to another head.
    mutable std::optional<std::optional<RemoteHead>> chosen_;
    /// Idle connections to a remote head, since each costs a login.
    std::vector<Fd> idle_;
    IfDown idle_for_ = IfDown::fail;
};

/// Runs pastor on the head's computer with these arguments and this process's streams, or `output`
/// for its stdout. Returns its exit code.
int run_remotely(const RemoteHead& head, const Strings& arguments, int output);

}  // namespace pastor::cli

#pragma once

#include "core/base/files.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// The files of one round. That the folder exists is the claim on its launch id.
struct RoundFolder {
    fs::path path;

    fs::path prompt() const { return path / "prompt"; }
    /// One `Report` frame to a line.
    fs::path journal() const { return path / "journal"; }
    /// The latest `Tail` frame.
    fs::path tail() const { return path / "tail"; }
    /// Accepts connections for as long as the keeper lives, and is removed by a clean end.
    fs::path socket() const { return path / "keeper.sock"; }
    /// Why the keeper failed, if it did.
    fs::path log() const { return path / "keeper.log"; }
    /// The `Layout` of a guarded round's walls.
    fs::path layout() const { return path / "layout.json"; }
    fs::path confine() const { return path / kConfineProgram; }
    /// A link to a guarded round's temp folder.
    fs::path temp() const { return path / "temp"; }
    /// All that a sandbox sees of the round. Its socket takes no orders, whoever calls.
    RoundFolder inside() const { return {path / "inside"}; }
    fs::path stage_socket() const { return path / "stage.sock"; }
    /// The folder of the keeper that runs the round's set-up.
    RoundFolder of_setup() const { return {claims() / "setups" / path.filename()}; }
    /// Its `$PASTOR_OUT`, if that has files which were too large to send, or whose keeper died
    /// first.
    std::optional<fs::path> unsent_files() const;
    /// Where that goes when the round is released.
    fs::path kept_out() const {
        return claims() / "released" / (path.filename().string() + ".out");
    }
    fs::path services() const { return path / "services.json"; }
    /// The one for a server on the head, or the other for one that runs in the task.
    fs::path mcp_socket(const std::string& name) const { return path / ("mcp-" + name + ".sock"); }
    fs::path mcp_server(const std::string& name) const { return path / ("mcp-" + name + ".json"); }
    /// The runner's folder for the round's head.
    fs::path claims() const { return path.parent_path().parent_path(); }
    /// The id of the boot that the round was claimed in. A round of this boot may lack it.
    fs::path boot() const { return path / "boot"; }

    /// Makes the temp folder under `parent`, and returns it with no links in its path.
    fs::path make_temp(const fs::path& parent) const;
    void remove_temp() const;
};

/// Where the link takes connections for the gateway.
inline fs::path streams_socket(const fs::path& claims) { return claims / "streams.sock"; }

/// What a machine holds for one head. Only the link that has its lock may use it.
class Claims {
public:
    explicit Claims(const fs::path& root);

    frame::Hello hello() const;

    /// Throws on a launch id that is not one, since it becomes a path.
    RoundFolder folder(const std::string& launch) const;

    /// Whether the round was ever claimed here, even if it has been released since.
    bool claimed(const std::string& launch) const;

    /// Claims the round and lays out its files. Its keeper makes that durable.
    RoundFolder claim(const frame::Start& start) const;

    /// Undoes a claim whose keeper was never started.
    void withdraw(const std::string& launch) const { fs::remove_all(folder(launch).path); }

    /// Removes the round's files but remembers the claim for 30 days. Any one thread may call this.
    void release(const std::string& launch) const;

    /// Makes the journal outlive the round's release, by as long as the claim does, and returns its
    /// path.
    fs::path keep_journal(const std::string& launch) const;

    /// Why a claimed round has neither a keeper nor an end.
    std::string cause_of_loss(const std::string& launch) const;

private:
    fs::path rounds_;
    fs::path released_;
    std::string instance_;
    std::string boot_;
};

}  // namespace pastor

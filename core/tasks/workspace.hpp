#pragma once

#include "core/protocol/events.hpp"
#include "core/tasks/destination.hpp"

namespace pastor {

/// What a person or a job has asked for, until the machine has done it.
struct PendingDelivery {
    /// Without a `destination`: the branch in the machine's repo, or nothing for a bundle
    /// alone.
    std::optional<std::string> branch;
    std::optional<Destination> destination;
    /// The user who asked; nothing for a job.
    std::optional<std::string> by = {};
    /// However many files it has that nobody added to git.
    bool with_untracked = false;
    /// The head knows the workspace as it is now, so the machine may be carrying this out.
    bool collected = false;

    bool is_for_branch_there() const { return branch && !destination; }
};

/// What the head knows of a task's own folder on its machine.
struct Workspace {
    /// `open` has a round whose changes have not been collected. An `unchanged` or `discarded` one
    /// is removed from the machine, and so is a `kept` one unless it `stays`.
    enum class State { open, unchanged, changed, delivering, kept, discarded };

    /// A removal that the machine has yet to confirm.
    enum class Removal { none, if_saved, whole };

    State state = State::open;
    Checkout checkout;
    event::Changed changes;
    std::optional<PendingDelivery> pending;
    /// How much of the bundle of `changes` the head has, in bytes, and whether that is all.
    std::int64_t bundle_bytes = 0;
    bool has_bundle = false;
    /// Another task needs the bundle; and why the machine could not send it.
    bool wants_bundle = false;
    std::optional<std::string> no_bundle;
    /// How much of the diff has come of a collection that `keep` asked for.
    std::int64_t diff_bytes = 0;
    /// Who asked to keep it.
    std::optional<std::string> kept_by;
    /// Such as "branch pastor/t-7 on desk", or a pull request's address.
    std::optional<std::string> kept_as;
    std::string kept_tip;
    /// Why it could not be kept.
    std::optional<std::string> error;
    Removal removal = Removal::none;
    /// Why the last try at that failed. It may have got halfway.
    std::optional<std::string> removal_error;
    /// What its removal has left in place, and why.
    std::vector<std::string> left;
    /// Its change was kept, but it holds other work besides.
    bool stays = false;

    /// Whether it has, or may have, a change of which the head holds no bundle.
    bool is_only_on_machine() const { return state == State::open || change_is_only_on_machine(); }
    bool change_is_only_on_machine() const {
        return (state == State::changed || stays) && !changes.tip.empty() && !has_bundle;
    }
    /// Whether it waits for a person to keep or discard it.
    bool is_undecided() const {
        return state == State::open || state == State::changed || state == State::delivering;
    }
    /// Whether its machine or the outbox has yet to carry out a request to keep it.
    bool is_being_kept() const { return pending || state == State::delivering; }
    /// Whether it was kept and removed, so that only the head has its change.
    bool is_released() const { return state == State::kept && !stays; }
    /// Whether it stays on its machine, for now.
    bool is_held() const { return is_undecided() || stays || pending || removal_error; }
};
constexpr auto names(Workspace::State) {
    return std::array{"open", "unchanged", "changed", "delivering", "kept", "discarded"};
}
constexpr auto names(Workspace::Removal) { return std::array{"none", "if_saved", "whole"}; }
PASTOR_JSON(PendingDelivery);
PASTOR_JSON(Workspace);

/// In a change's bundle, if it has new Git LFS objects: a commit with each as a file, by its id.
constexpr const char* kLfsRef = "refs/pastor/lfs";

/// Whether git would take it for the name of a ref, and never for an option or a refspec.
bool is_ref_name(std::string_view name);

}  // namespace pastor

#include "core/tasks/transitions.hpp"

// The transitions of a task's workspace: open, collected, and then kept or discarded.
namespace pastor {

void Transitions::operator()(const input::OpenWorkspace& open) {
    if (task_.setup->containment.level == Isolation::none) {
        return;
    }
    const Workspace earlier = task_.workspace.value_or(Workspace{});
    task_.workspace.emplace().changes = earlier.changes;
    workspace().kept_as = earlier.kept_as;
    workspace().kept_tip = earlier.kept_tip;
    workspace().has_bundle = earlier.has_bundle;
    workspace().bundle_bytes = earlier.has_bundle ? earlier.bundle_bytes : 0;
    workspace().checkout = {clip(open.checkout.path, kMaxReasonChars), clip(open.checkout.base, 64),
                            clip(open.checkout.origin, kMaxReasonChars)};
    workspace().checkout.is_overlay = open.checkout.is_overlay;
    const auto within_limits = [](Strings texts) {
        texts.resize(std::min(texts.size(), kMostChecks));
        std::erase_if(texts, flaw_in_check);
        return texts;
    };
    workspace().checkout.checks = within_limits(open.checkout.checks);
    workspace().checkout.tests = within_limits(open.checkout.tests);
    (*this)(input::NameBranch{open.checkout.branch});
}

void Transitions::operator()(const input::NameBranch& name) {
    // It may be pushed to, so a machine can only add to the task's own name.
    if (name.branch.starts_with(default_branch_of(task_.id) + "-") && is_ref_name(name.branch)) {
        workspace().checkout.branch = name.branch;
    }
}

void Transitions::operator()(const input::Collect& collect) {
    constexpr std::size_t kMaxStatChars = 24'000;
    if (!task_.workspace) {
        return;
    }
    const event::Changed& changed = collect.changes;
    Workspace& own = workspace();
    if (own.changes.tip != changed.tip || !own.has_bundle) {
        own.bundle_bytes = 0;
        own.has_bundle = false;
    }
    // Its workspace goes now, and the next must not bring back what it has undone.
    if (auto& start = task_.start; start && changed.tip.empty()) {
        start->tip = start->base;
        start->is_pushed = start->merges_base = false;
        if (start->tip.empty()) {
            start.reset();
        }
    }
    own.state = changed.any ? Workspace::State::changed : Workspace::State::unchanged;
    own.changes = {changed.any,
                   clip(changed.tip, 64),
                   clip(changed.stat, kMaxStatChars),
                   changed.disk_bytes,
                   changed.has_secrets,
                   clipped(changed.unsaved),
                   clipped(changed.unpushed_submodules),
                   changed.untracked,
                   clip(changed.untracked_in, 200)};
    own.diff_bytes = 0;
    own.stays = own.wants_bundle = false;
    own.no_bundle.reset();
    own.removal = Workspace::Removal::none;
    own.removal_error.reset();
    own.left.clear();
    own.error.reset();
}

void Transitions::operator()(const input::AskToKeep& ask) {
    if (auto& earlier = workspace().pending) {
        earlier->with_untracked = ask.pending.with_untracked;
        return;
    }
    workspace().pending = ask.pending;
    workspace().kept_by = ask.pending.by;
    workspace().no_bundle.reset();
    workspace().error.reset();
}

void Transitions::operator()(const input::DiffPiece& piece) {
    workspace().diff_bytes += piece.bytes;
}

void Transitions::operator()(const input::ReadyToKeep& /*ready*/) {
    workspace().pending.value().collected = true;
}

void Transitions::operator()(const input::BundlePiece& piece) {
    workspace().bundle_bytes += piece.bytes;
    workspace().has_bundle = piece.last;
}

void Transitions::operator()(const input::WantBundle& /*want*/) { workspace().wants_bundle = true; }

void Transitions::operator()(const input::LackBundle& lack) {
    workspace().no_bundle = clip(lack.why, kMaxReasonChars);
}

void Transitions::operator()(const input::Rebuild& rebuild) {
    if (rebuild.pushed) {
        task_.start = rebuild.pushed;
        if (task_.workspace) {
            workspace().kept_as = rebuild.pull;
            workspace().kept_tip = rebuild.pushed->tip;
        }
    } else if (const auto change = task_.change()) {
        task_.start = change;
    }
    if (!rebuild.has_machine) {
        task_.lease.reset();
        if (!task_.has_saved_conversation) {
            task_.conversation.reset();
        }
    }
}

void Transitions::operator()(const input::HandOver& /*over*/) {
    if (workspace().pending && workspace().pending->destination) {
        workspace().state = Workspace::State::delivering;
    }
    workspace().pending.reset();
}

void Transitions::operator()(const input::FailToKeep& failure) {
    workspace().error = clip(failure.why, kMaxReasonChars);
    workspace().pending.reset();
    effects_.events.push_back(EventType::task_not_kept);
}

void Transitions::operator()(const input::HoldPush& hold) { workspace().error = hold.why; }

void Transitions::operator()(const input::DropPush& /*drop*/) {
    const bool was_kept = workspace().kept_tip == workspace().changes.tip;
    workspace().state = was_kept ? Workspace::State::kept : Workspace::State::changed;
    workspace().error.reset();
}

void Transitions::operator()(const input::Keep& keep) {
    settle(Workspace::State::kept);
    workspace().kept_as = clip(keep.as, 500);
    workspace().kept_tip = workspace().changes.tip;
    workspace().removal = Workspace::Removal::if_saved;
    workspace().removal_error.reset();
    workspace().left = workspace().changes.unsaved;
    workspace().stays = !workspace().left.empty();
    effects_.events.push_back(EventType::task_kept);
}

void Transitions::operator()(const input::Discard& /*discard*/) {
    // One that has stayed was decided on before, and only its other work goes now.
    if (!workspace().stays && !workspace().removal_error) {
        settle(Workspace::State::discarded);
        effects_.events.push_back(EventType::task_discarded);
    }
    workspace().removal = Workspace::Removal::whole;
    workspace().removal_error.reset();
    workspace().left.clear();
    workspace().stays = false;
}

void Transitions::operator()(const input::Remove& removal) {
    workspace().removal = Workspace::Removal::none;
    workspace().removal_error.reset();
    workspace().stays = removal.stays;
    workspace().left = clipped(removal.left);
}

void Transitions::operator()(const input::FailToRemove& failure) {
    workspace().removal = std::max(workspace().removal, Workspace::Removal::if_saved);
    workspace().removal_error = clip(failure.why, kMaxReasonChars);
}

void Transitions::settle(Workspace::State state) {
    workspace().state = state;
    workspace().pending.reset();
    workspace().error.reset();
    effects_.unread = false;
}

}  // namespace pastor

#pragma once

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "runner/round/audit_batcher.hpp"
#include "runner/round/folders.hpp"
#include "runner/round/pane.hpp"

namespace pastor {

/// The keeper's record of a round: its events and its pane, in order, on disk.
class Journal {
public:
    /// `changed` runs after each write.
    Journal(Loop& loop, RoundFolder folder, std::string launch, Callback changed);

    /// From here on nothing is written with a secret in it.
    void redact_with(const Redactor& redactor);

    /// For the audit trail. Program starts are gathered for a moment.
    void note(AuditRecord record);

    /// Output is gathered for a moment, so that a chatty task makes few entries.
    void show(std::string_view text);
    /// What an interface shows just now, which follows the pane until the next call.
    void show_screen(std::string_view text);

    /// Follows whatever was shown or noted before it. `Ended` closes the pane.
    void record(const RoundEvent& event);

    /// In the pane, and among the round's warnings.
    void warn(const std::string& text);

    /// Waits until all that has been recorded is on disk.
    void sync();

    std::string last_lines(std::size_t count);

private:
    void flush();
    void flush_audit();
    void append(const RoundEvent& event);

    RoundFolder folder_;
    std::string launch_;
    Callback changed_;
    Fd file_;
    std::int64_t seq_ = 0;
    Pane pane_{{}};
    std::string screen_;
    bool tail_written_ = false;
    Timer flush_timer_;
    Redactor redactor_;
    AuditBatcher audit_batch_;
    Timer audit_timer_;
};

/// Reads a journal, even one that is still being written.
class JournalReader {
public:
    explicit JournalReader(const RoundFolder& folder);

    /// Nothing at the end for now. A damaged line, as a power cut leaves, ends it for good.
    std::optional<frame::Report> next();
    /// Once nobody writes to it: whether it has bytes that `next` could not read.
    bool is_damaged() const { return damaged_ || !lines_.rest().empty(); }

private:
    Fd file_;
    LineBuffer lines_{kMaxMachineFrameBytes};
    bool damaged_ = false;
    std::int64_t seq_ = 0;
};

}  // namespace pastor

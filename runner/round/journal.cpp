#include "runner/round/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/tasks/summary.hpp"

namespace pastor {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kEntryBytes = 32 << 10;
constexpr milliseconds kGather{15};
/// Past the limit each flush rewrites the whole tail.
constexpr milliseconds kGatherOverflow{500};
constexpr milliseconds kGatherAudit{500};
constexpr milliseconds kGatherCounts{60'000};

/// Only its free text: a secret that happened to be "failed" must not garble the rest.
template <typename Event>
RoundEvent without_secrets(Event event, const Redactor& redactor) {
    if constexpr (std::is_same_v<Event, event::Asked>) {
        event.detail = redactor(event.detail);
        event.folder = redactor(event.folder);
        for (auto& note : event.notes) {
            note = redactor(note);
        }
    } else if constexpr (std::is_same_v<Event, event::Summarised>) {
        event.text = clip(redactor(event.text), kMaxSummaryChars);
        event.title = clip(first_line(redactor(event.title)), kMaxSummaryTitleChars);
    } else if constexpr (std::is_same_v<Event, event::TestsCompared>) {
        for (auto& path : event.changed) {
            path = redactor(path);
        }
    } else if constexpr (std::is_same_v<Event, event::Ended>) {
        event.reason = redactor(event.reason);
        event.last_words = last_chars(redactor(event.last_words), kMaxSummaryChars);
    }
    return event;
}

}  // namespace

Journal::Journal(Loop& loop, RoundFolder folder, std::string launch, Callback changed)
    : folder_(std::move(folder)),
      launch_(std::move(launch)),
      changed_(std::move(changed)),
      file_(open_file(folder_.journal(), O_WRONLY | O_APPEND)),
      flush_timer_(loop),
      audit_timer_(loop) {}

void Journal::redact_with(const Redactor& redactor) {
    redactor_ = redactor;
    pane_.redact_with(redactor);
}

void Journal::note(AuditRecord record) {
    const bool may_wait = record.kind == AuditRecord::Kind::program;
    for (std::string* text : {&record.command, &record.folder, &record.rule}) {
        *text = redactor_(*text);
    }
    audit_batch_.add(std::move(record));
    if (!may_wait || audit_batch_.full()) {
        flush_audit();
    } else if (!audit_timer_.pending()) {
        audit_timer_.set(audit_batch_.only_counts() ? kGatherCounts : kGatherAudit,
                         [this] { flush_audit(); });
    }
}

void Journal::flush_audit() {
    audit_timer_.cancel();
    if (!audit_batch_.empty()) {
        append(audit_batch_.take());
        changed_();
    }
}

void Journal::show(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); at += kEntryBytes) {
        pane_.feed(text.substr(at, kEntryBytes));
        if (pane_.ready() >= kEntryBytes) {
            flush();
        }
        if (!flush_timer_.pending()) {
            flush_timer_.set(pane_.overflowed() ? kGatherOverflow : kGather, [this] { flush(); });
        }
    }
}

void Journal::show_screen(std::string_view text) {
    if (std::string screen = redactor_(first_chars(text, kEntryBytes)); screen != screen_) {
        screen_ = std::move(screen);
        flush();
    }
}

void Journal::flush() {
    flush_timer_.cancel();
    if (pane_.ready() > 0) {
        append(event::Output{pane_.take()});
    }
    std::string tail = pane_.tail() + screen_;
    if (std::exchange(tail_written_, !tail.empty()) || tail_written_) {
        replace_file(folder_.tail(),
                     encode(MachineFrame(frame::Tail{launch_, seq_, std::move(tail)})));
    }
    changed_();
}

void Journal::record(const RoundEvent& event) {
    if (std::holds_alternative<event::Ended>(event)) {
        pane_.close();
    }
    if (pane_.ready() > 0) {
        flush();
    }
    flush_audit();
    append(std::visit([&](const auto& held) { return without_secrets(held, redactor_); }, event));
    changed_();
    // After the link is told: the head's copy is as good, and need not wait for this disk.
    if (!std::holds_alternative<event::Started>(event) &&
        !std::holds_alternative<event::Patch>(event) &&
        !std::holds_alternative<event::ServiceOutput>(event) &&
        !std::holds_alternative<event::Checked>(event) &&
        !std::holds_alternative<event::TestsCompared>(event) &&
        !std::holds_alternative<event::ConversationPiece>(event) &&
        !std::holds_alternative<event::FilePiece>(event)) {
        sync();
    }
}

void Journal::sync() {
    if (::fdatasync(file_.get()) != 0) {
        throw system_failure("sync the journal");
    }
}

void Journal::warn(const std::string& text) {
    const std::string line = printable_line(redactor_(text));
    show(fmt::format("[warning: {}]\n", line));
    record(event::Warned{line});
}

void Journal::append(const RoundEvent& event) {
    write_all(file_.get(), encode(MachineFrame(frame::Report{launch_, ++seq_, event})));
}

std::string Journal::last_lines(std::size_t count) {
    flush();
    std::string text;
    JournalReader reader(folder_);
    while (const auto report = reader.next()) {
        if (const auto* output = std::get_if<event::Output>(&report->event)) {
            text += output->text;
            text.erase(0, text.size() - pastor::last_lines(text, count).size());
        }
    }
    return std::string(pastor::last_lines(text + pane_.tail(), count));
}

JournalReader::JournalReader(const RoundFolder& folder)
    : file_(::open(folder.journal().c_str(), O_RDONLY | O_CLOEXEC)) {}

std::optional<frame::Report> JournalReader::next() {
    try {
        while (file_) {
            if (const auto line = lines_.next()) {
                auto report = std::get<frame::Report>(decode_machine_frame(*line));
                if (report.seq != ++seq_) {
                    break;
                }
                return report;
            }
            const std::string bytes = read_some(file_.get());
            if (bytes.empty()) {
                return std::nullopt;
            }
            lines_.append(bytes);
        }
    } catch (const std::exception&) {
        // What came before the damage stands; the round is then reported as having no end.
    }
    damaged_ = damaged_ || file_;
    file_ = Fd();
    return std::nullopt;
}

}  // namespace pastor

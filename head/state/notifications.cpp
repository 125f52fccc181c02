#include "head/state/notifications.hpp"

#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "core/store/button_store.hpp"
#include "head/state/actions.hpp"
#include "head/state/notification_text.hpp"
#include "head/state/outbox.hpp"

namespace pastor::notifications {
namespace {

constexpr std::size_t kMostNotices = 50;
/// More approvals than this at once are a burst like any other.
constexpr std::ptrdiff_t kMostWithButtons = 3;
/// Whoever presses a button within this of its request's end is told that it was too late.
constexpr std::chrono::hours kLatePresses{12};

OutboxEntry entry_for(const std::string& name, const Notification& notification) {
    OutboxEntry entry;
    entry.kind = OutboxKind::notification;
    entry.connector = name;
    entry.input = json_line(notification);
    return entry;
}

Notification content_of(const OutboxEntry& entry) {
    return parse_json(entry.input).get<Notification>();
}

std::optional<event::Asked> open_request_of(Ledger& ledger, TaskId id, const std::string& launch,
                                            const std::string& request) {
    const auto task = ledger.find_task(id);
    if (task && !task->finished() && task->round.launch == launch) {
        for (const Approval& approval : task->approvals()) {
            if (approval.awaits_person() && approval.asked.request == request) {
                return approval.asked;
            }
        }
    }
    return std::nullopt;
}

bool still_holds(Ledger& ledger, const Notice& notice) {
    if (notice.kind == "machine") {
        return ledger.board().state_of(notice.subject).channel != Channel::connected;
    }
    if (!notice.request.empty()) {
        return open_request_of(ledger, notice.task.value(), notice.launch, notice.request)
            .has_value();
    }
    const auto task = notice.task ? ledger.find_task(*notice.task) : std::nullopt;
    if (const auto block = from_name<Block>(notice.kind)) {
        return task && task->block() == block;
    }
    if (notice.kind == "silent") {
        return task && task->silent_since();
    }
    if (!task) {
        return true;
    }
    const auto& workspace = task->workspace;
    if (notice.kind == "not kept") {
        return workspace && workspace->error;
    }
    if (notice.kind == "done" || notice.kind == "partial") {
        return !task->live() && !task->was_discarded();
    }
    return (notice.kind != "failed" && notice.kind != "stale") ||
           name_of(task->state()) == notice.kind;
}

Notification with_buttons(Ledger& ledger, const std::string& name, const Notice& notice,
                          Time expires_at) {
    Notification notification{
        .notices = {notice}, .approve = random_hex(40), .refuse = random_hex(40)};
    for (const bool allow : {true, false}) {
        ButtonStore(ledger.store())
            .add(name, allow ? notification.approve : notification.refuse,
                 {notice.task.value(), notice.launch, notice.request, allow},
                 std::min(expires_at, ledger.now() + std::chrono::days(7)) + kLatePresses);
    }
    return notification;
}

void add_to(Notification& notification, const Notice& notice) {
    // A machine that comes and goes all night is one line.
    std::erase_if(notification.notices, [&](const Notice& earlier) {
        return earlier.kind == notice.kind && earlier.subject == notice.subject &&
               earlier.request == notice.request &&
               (notice.kind != "outbox" || earlier.text == notice.text);
    });
    if (notification.notices.size() < kMostNotices) {
        notification.notices.push_back(notice);
    } else {
        ++notification.more[notice.kind];
    }
}

std::string digest_key(const std::string& name) { return "last_digest." + name; }

void note_digest(Ledger& ledger, const std::string& name) {
    ledger.store().set_meta(digest_key(name),
                            std::to_string(ledger.now().time_since_epoch().count()));
}

}  // namespace

void queue(Ledger& ledger, const std::string& name, const Notice& notice) {
    const Notifier& notifier = ledger.config().notifiers.at(name);
    const Time soon = ledger.now() + notifier.gather;
    const Time due = contains(notifier.urgent, notice.kind) ? soon : notifier.after_quiet(soon);
    std::optional<OutboxEntry> gathering;
    std::ptrdiff_t having_buttons = 0;
    for (OutboxEntry& entry : ledger.job_store().pending_in(entry_for(name, {}).lane())) {
        // What the quiet hours hold must not leave with what they let through.
        if (entry.attempts > 0 || (due == soon ? entry.due_at > due : entry.due_at != due)) {
            continue;
        }
        const Notification content = content_of(entry);
        if (!content.approve.empty()) {
            having_buttons += still_holds(ledger, content.notices.at(0)) ? 1 : 0;
        } else if (content.purpose == Notification::Purpose::news) {
            gathering = std::move(entry);
        }
    }
    const auto asked =
        notifier.answers && notice.is_whole && having_buttons < kMostWithButtons
            ? open_request_of(ledger, notice.task.value(), notice.launch, notice.request)
            : std::nullopt;
    if (asked) {
        outbox::add(ledger, entry_for(name, with_buttons(ledger, name, notice, asked->expires_at)),
                    due);
    } else if (gathering) {
        Notification content = content_of(*gathering);
        add_to(content, notice);
        gathering->input = json_line(content);
        ledger.job_store().save(*gathering);
    } else {
        outbox::add(ledger, entry_for(name, {.notices = {notice}}), due);
    }
}

std::int64_t queue_test(Ledger& ledger, const std::string& name, const std::string& by) {
    OutboxEntry entry = entry_for(name, {Notification::Purpose::test});
    entry.asked_by = by;
    return outbox::add(ledger, std::move(entry));
}

std::optional<Time> next_digest(Ledger& ledger, const std::string& name) {
    const auto& time = ledger.config().notifiers.at(name).digest;
    if (!time) {
        return std::nullopt;
    }
    if (!ledger.store().meta(digest_key(name))) {
        note_digest(ledger, name);
    }
    return next_local_time(
        Time(Time::duration(std::stoll(ledger.store().meta(digest_key(name)).value()))), *time);
}

void queue_digest(Ledger& ledger, const std::string& name) {
    note_digest(ledger, name);
    outbox::add(ledger, entry_for(name, {Notification::Purpose::digest}));
}

std::optional<Time> held_until(const Config& config, const OutboxEntry& entry, Time now) {
    const auto found = config.notifiers.find(entry.connector);
    if (entry.kind != OutboxKind::notification || entry.forced || found == config.notifiers.end()) {
        return std::nullopt;
    }
    const Notifier& notifier = found->second;
    const Notification content = content_of(entry);
    const bool passes =
        content.purpose != Notification::Purpose::news ||
        std::any_of(content.notices.begin(), content.notices.end(), [&](const Notice& notice) {
            return contains(notifier.urgent, notice.kind) || notice.kind == kTooLate;
        });
    const Time end = notifier.after_quiet(now);
    return passes || end == now ? std::nullopt : std::optional(end);
}

std::optional<Message> message_for(Ledger& ledger, const OutboxEntry& entry) {
    Notification content = content_of(entry);
    switch (content.purpose) {
        case Notification::Purpose::test:
            return Message{.title = "pastor can reach you",
                           .text = fmt::format("This is a test of [notify.{}].", entry.connector),
                           .is_test = true};
        case Notification::Purpose::digest:
            return digest_of(ledger);
        case Notification::Purpose::news:
            break;
    }
    std::erase_if(content.notices,
                  [&](const Notice& notice) { return !still_holds(ledger, notice); });
    if (content.notices.empty() && content.more.empty()) {
        return std::nullopt;
    }
    return news_of(content);
}

void press(Ledger& ledger, const std::string& name, const std::string& token) {
    ButtonStore buttons(ledger.store());
    const auto button = buttons.find(name, token);
    if (!button) {
        return;
    }
    buttons.remove(token);
    if (open_request_of(ledger, button->task, button->launch, button->request)) {
        return actions::answer(ledger, button->task, {button->request, button->allow, ""},
                               "notify." + name);
    }
    const std::string task = task_name(button->task);
    const Notice late{
        kTooLate, task,
        fmt::format("\"{}\" did nothing, since that request had been answered or had ended.",
                    button->allow ? "Approve" : "Refuse"),
        "pastor audit --task " + task};
    outbox::add(ledger, entry_for(name, {.notices = {late}}));
}

}  // namespace pastor::notifications

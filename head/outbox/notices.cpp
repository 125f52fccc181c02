#include "head/outbox/notices.hpp"

#include "core/base/redact.hpp"
#include "head/state/notification_text.hpp"
#include "head/state/notifications.hpp"
#include "head/views/needs.hpp"

namespace pastor {
namespace {

// A phone shows about this much of a message before it has to be opened.
constexpr std::size_t kMaxNoticeChars = 600;
constexpr std::ptrdiff_t kMostCommandLines = 8;

/// Whether a phone shows every part of it, and where it is.
bool is_plain_to_see(const std::string& command) {
    static const Strings hiding{"[redacted",
                                std::string(40, ' '),
                                std::string(8, '\t'),
                                "\u2028",
                                "\u2029",
                                "\u200b",
                                "\u200c",
                                "\u200d",
                                "\u2060",
                                "\ufeff"};
    return std::count(command.begin(), command.end(), '\n') < kMostCommandLines &&
           std::none_of(hiding.begin(), hiding.end(), [&](const std::string& part) {
               return command.find(part) != std::string::npos;
           });
}

/// With all that `pastor approvals` shows, since a button may follow.
void describe_request(const Task& task, const event::Asked& asked, const Redactor& redactor,
                      Notice& notice) {
    Strings lines{fmt::format("{}: {}", printable_line(asked.tool), asked.detail),
                  printable_line(fmt::format("On {} in {}", task.machine.value(), asked.folder))};
    for (const std::string& note : asked.notes) {
        lines.push_back(printable_line(note));
    }
    const std::string whole = join(lines, "\n");
    const std::string shown = printable(redactor(whole));
    notice.text = clip(shown, kMaxNoticeChars);
    notice.launch = task.round.launch;
    notice.request = asked.request;
    notice.is_whole = asked.is_cut == false && notice.text == shown && redactor(whole) == whole &&
                      is_plain_to_see(asked.detail);
    if (!notice.is_whole) {
        notice.text += "\nThat may not be all of it.";
    }
}

Notice notice_of(Ledger& ledger, const api::NeedRow& need) {
    const auto task = need.task ? ledger.find_task(*need.task) : std::nullopt;
    const Redactor redactor(ledger.secrets_of(task.value_or(Task{})));
    const auto clean = [&](const std::string& text, std::size_t chars) {
        return clip(printable_line(redactor(text)), chars);
    };
    Notice notice{need.kind, clean(need.subject, 200),
                  clip(printable(redactor(need.text)), kMaxNoticeChars), clean(need.next, 200),
                  need.task};
    if (!task) {
        return notice;
    }
    notice.title = clean(notifications::whole_words_of(task->title), 200);
    notice.repo = clean(task->request->repo.value_or(""), 100);
    if (const Approval* approval =
            need.kind == "approval" ? first_for_person(task->status) : nullptr) {
        describe_request(*task, approval->asked, redactor, notice);
    } else if (need.kind == "done" && task->change()) {
        notice.next = "pastor task diff " + task_name(task->id);
    }
    return notice;
}

}  // namespace

void queue_notices(Ledger& ledger, const Json& record) {
    if (ledger.config().notifiers.empty()) {
        return;
    }
    const auto event = record.get<api::EventRow>();
    // A reviewer's or a shell's end is not news, and a task that goes straight on has not ended.
    if (const auto task =
            event.task && event.task->finished_at ? ledger.find_task(event.task->id) : std::nullopt;
        task &&
        (task->is_helper() || (event.type == EventType::task_done && task->has_follow_up()))) {
        return;
    }
    for (const auto& [name, notifier] : ledger.config().notifiers) {
        if (const auto need = need_in(event, notifier.all);
            need && contains(notifier.on, need->kind)) {
            notifications::queue(ledger, name, notice_of(ledger, *need));
        }
    }
}

}  // namespace pastor

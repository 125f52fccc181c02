#include "head/state/notification_text.hpp"

#include "core/base/redact.hpp"

namespace pastor::notifications {
namespace {

/// In bytes, which also keeps it within ntfy's 4,096.
constexpr std::size_t kMaxListBytes = 1500;
constexpr int kMostInDigest = 20;

std::string headline_of(const Notice& notice) {
    static const StringMap phrases{{"approval", "asks for approval"},
                                   {"question", "has a question"},
                                   {"trust", "waits for trust"},
                                   {"input", "waits for input"},
                                   {"failed", "failed"},
                                   {"stale", "ran out of time"},
                                   {"silent", "has gone silent"},
                                   {"partial", "left work undone"},
                                   {"done", "is done"},
                                   {"machine", "is not connected"},
                                   {"login", "has lost its login"},
                                   {"pool", "is failing"},
                                   {"job", "has failed"},
                                   {"follow", "needs a person"},
                                   {"outbox", "has something in the outbox"},
                                   {"not kept", "was not kept"},
                                   {kTooLate, "was not answered by that button"}};
    const std::string subject = notice.subject.empty() ? "pastor" : notice.subject;
    return fmt::format("{} {}{}{}", clip(subject, 60),
                       phrases.contains(notice.kind) ? phrases.at(notice.kind) : notice.kind,
                       notice.title.empty() ? "" : ": ", clip(notice.title, 80));
}

std::string paragraphs(Strings parts, const char* gap = "\n") {
    std::erase(parts, "");
    return join(parts, gap);
}

/// As many as fit, and then how many of `total` did not.
std::string list_of(const Strings& items, std::int64_t total, const char* where) {
    std::string text;
    for (const std::string& item : items) {
        if (text.size() + item.size() > kMaxListBytes) {
            break;
        }
        text += (text.empty() ? "" : "\n\n") + item;
        --total;
    }
    return total > 0 ? paragraphs({text, fmt::format("{} more: {}", total, where)}, "\n\n") : text;
}

std::string counted(const std::map<std::string, int>& counts) {
    Strings parts;
    for (const auto& [kind, count] : counts) {
        parts.push_back(fmt::format("{} {}", count, kind));
    }
    return join(parts, ", ");
}

std::string digest_item(Ledger& ledger, const Task& task) {
    const Redactor redactor(ledger.secrets_of(task));
    const auto line = [&](const std::string& text, std::size_t chars) {
        return clip(printable_line(redactor(text)), chars);
    };
    const bool fell_short = task.state() == State::done && !task.has_passed();
    const auto& workspace = task.workspace;
    std::string next = task.error().value_or("");
    if (next.empty() && workspace) {
        next = workspace->state == Workspace::State::changed
                   ? "pastor task diff " + task_name(task.id)
                   : workspace->kept_as.value_or("");
    }
    return paragraphs({fmt::format("{} {}: {}", task_name(task.id),
                                   fell_short ? "partial" : name_of(task.state()),
                                   line(whole_words_of(task.title), 70)),
                       line(task.request->repo.value_or(""), 60), line(next, 200)});
}

}  // namespace

std::string whole_words_of(const std::string& title) {
    const auto last_word =
        std::find_if(title.rbegin(), title.rend(), [](char c) { return c == ' '; });
    const bool may_be_secret =
        title.ends_with("…") && std::any_of(title.rbegin(), last_word,
                                            [](unsigned char c) { return std::isalnum(c) != 0; });
    return may_be_secret ? std::string(title.begin(), last_word.base()) + "…" : title;
}

Message news_of(const Notification& content) {
    Message message{.title = {},
                    .text = {},
                    .needs = content.notices,
                    .approve = content.approve,
                    .refuse = content.refuse};
    message.is_urgent =
        std::any_of(content.notices.begin(), content.notices.end(),
                    [](const Notice& notice) { return from_name<Block>(notice.kind).has_value(); });
    if (content.notices.size() == 1 && content.more.empty()) {
        const Notice& only = content.notices[0];
        message.title = headline_of(only);
        message.text = paragraphs(
            {only.text, only.repo.empty() ? "" : "Repo: " + only.repo, "Next: " + only.next});
        return message;
    }
    std::map<std::string, int> counts = content.more;
    Strings items;
    for (const Notice& notice : content.notices) {
        ++counts[notice.kind];
        // What holds a task up comes first, since the end may not fit.
        items.insert(from_name<Block>(notice.kind) ? items.begin() : items.end(),
                     paragraphs({headline_of(notice), notice.repo,
                                 clip(first_line(notice.text), 100), notice.next}));
    }
    int total = 0;
    for (const auto& [kind, count] : counts) {
        total += count;
    }
    message.title = "pastor: " + counted(counts);
    message.text = list_of(items, total, "pastor watch --now, and pastor inbox");
    return message;
}

Message digest_of(Ledger& ledger) {
    Store& store = ledger.store();
    std::vector<Task> tasks =
        store.list({.states = {State::blocked}, .limit = kMostInDigest, .without_queued = true});
    const auto& counts = ledger.board().index.counts();
    const int blocked = counts.contains(State::blocked) ? counts.at(State::blocked) : 0;
    const std::vector<Task> troubled = store.troubled({}, kMostInDigest);
    tasks.insert(tasks.end(), troubled.begin(), troubled.end());
    for (Task& task : store.inbox({}, kMostInDigest)) {
        if (task.has_passed()) {
            tasks.push_back(std::move(task));
        }
    }
    Strings items;
    for (const Task& task : tasks) {
        items.push_back(digest_item(ledger, task));
    }

    double spent = 0;
    const Time yesterday = ledger.now() - std::chrono::days(1);
    for (const SpendingRow& sum : store.spending({SpendingKey::day}, local_date(yesterday))) {
        spent += sum.usage.dollars();
    }
    Strings facts{fmt::format("Spent yesterday and today: {}", format_dollars(spent))};
    auto entries = ledger.job_store().entry_counts();
    if (const auto stuck = entries["review"] + entries["failed"]; stuck > 0) {
        facts.push_back(fmt::format("In the outbox, for you: {} (pastor outbox list)", stuck));
    }
    Strings lost;
    for (const Machine& machine : ledger.config().machines) {
        if (ledger.board().state_of(machine.name).channel >= Channel::lost) {
            lost.push_back(machine.name);
        }
    }
    if (!lost.empty()) {
        facts.push_back("Not connected: " + some_of(lost));
    }
    return {
        .title = fmt::format("pastor: {} blocked, {} in trouble, {} done", blocked,
                             store.troubled_count(), store.inbox_size() - store.troubled_count()),
        .text = paragraphs(
            {list_of(items, blocked + store.inbox_size(), "pastor inbox"), paragraphs(facts)},
            "\n\n")};
}

}  // namespace pastor::notifications

#include <algorithm>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/verification_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/attention.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kLatestOutcomes = 100;
/// For a person. `--json` has them all.
constexpr std::size_t kOlderFailures = 100;
constexpr std::size_t kSummaryLines = 6;
constexpr std::size_t kOutputLines = 3;

struct Inbox : api::InboxPage {
    /// The outcomes as the head sent them.
    Json json = Json::array();
};

/// Adds older outcomes until there are `limit`, or no more.
void read_older(const Invocation& call, Inbox& inbox, std::size_t limit, bool only_troubled) {
    auto& outcomes = inbox.outcomes;
    for (bool more = true; more;) {
        const auto page = call.head.call(
            api::InboxList{
                .limit = static_cast<int>(std::min<std::size_t>(limit - outcomes.size(), 1000)),
                .before = outcomes.empty() ? std::nullopt : std::optional(outcomes.back().id),
                .troubled = only_troubled},
            IfDown::read_store);
        inbox.total = page.total;
        inbox.troubled = page.troubled;
        outcomes.insert(outcomes.end(), page.outcomes.begin(), page.outcomes.end());
        for (const Json& outcome : member(page.json, "outcomes")) {
            inbox.json.push_back(outcome);
        }
        more =
            !page.outcomes.empty() && outcomes.size() < limit && std::ssize(outcomes) < page.total;
    }
}

/// The latest, and unless a limit was asked for, older ones that did not end well.
Inbox read_inbox(const Invocation& call) {
    Inbox inbox;
    read_older(call, inbox, call.count("--limit").value_or(kLatestOutcomes), false);
    if (!call.has("--limit") && std::ssize(inbox.outcomes) < inbox.total) {
        read_older(call, inbox, call.json() ? SIZE_MAX : kLatestOutcomes + kOlderFailures, true);
    }
    return inbox;
}

void notify_of_the_rest(const Inbox& inbox) {
    const auto& shown = inbox.outcomes;
    const auto troubled = std::count_if(shown.begin(), shown.end(), [](const auto& outcome) {
        return outcome.state != State::done ||
               (outcome.summary && is_incomplete(outcome.summary->outcome.text));
    });
    if (const auto rest = inbox.total - std::ssize(shown); rest > 0) {
        notify(fmt::format("{} older ones are left out, of which {} did not end well; see --limit",
                           rest, inbox.troubled - troubled));
    }
}

std::string outcome_facts(const api::OutcomeRow& outcome) {
    Strings facts{outcome.repo.value_or(""), outcome.machine.value_or(""),
                  outcome.job == kManualJob ? "" : "job " + outcome.job,
                  format_age(outcome.finished_secs_ago) + " ago",
                  outcome.usage ? cost_of(*outcome.usage) : ""};
    std::erase(facts, "");
    return join(facts, ", ");
}

std::string outcome_text(const api::OutcomeRow& outcome) {
    const std::string name = task_name(outcome.id);
    const std::size_t room = terminal_width().value_or(10'000) - 4;
    std::string text =
        fmt::format("{}  {}  {}\n", painted(name, Paint::bold), painted_state(outcome.state.text),
                    printable_line(clip(outcome.title, 60)));
    const auto add = [&](const char* lead, std::string_view line) {
        for (const auto& part : line.empty() ? Strings{} : wrap(printable_line(line), room)) {
            text += fmt::format("  {}{}\n", lead, part);
        }
    };
    add("", outcome_facts(outcome));
    add("", outcome.error.value_or(""));
    for (const auto& [label, line] : VerificationText(outcome).lines()) {
        add("", fmt::format("{}: {}", label, clip(line, 200)));
    }
    if (outcome.state == State::done && outcome.verified == false) {
        add("", "not verified");
    }
    // Marked, so that an agent's words cannot pass for pastor's.
    const api::SummaryRow summary = outcome.summary.value_or(api::SummaryRow{});
    const std::string_view words = trim(summary.text);
    const Strings lines = split(
        summary.source == Summary::Source::pane ? last_lines(words, kOutputLines) : words, '\n');
    for (std::size_t at = 0; at < std::min(lines.size(), kSummaryLines); ++at) {
        add("│ ",
            lines[at] + (at + 1 == kSummaryLines && lines.size() > kSummaryLines ? " …" : ""));
    }
    if (outcome.diffstat && outcome.workspace) {
        add("", *outcome.diffstat + "; " +
                    (*outcome.workspace == Workspace::State::changed ? "pastor task diff " + name
                                                                     : outcome.workspace->text));
    }
    for (const std::string& link : outcome.links) {
        text += "  " + printable_line(link) + "\n";
    }
    return text + "\n";
}

/// Returns how many they were.
int dismiss(const Invocation& call, const api::InboxDismiss& request) {
    int count = 0;
    for (bool more = true; more;) {
        const auto part = call.head.call(request);
        count += part.dismissed;
        more = part.more;
    }
    return count;
}

void show_inbox(const Invocation& call) {
    const Inbox inbox = read_inbox(call);
    std::vector<TaskId> shown;
    std::string text;
    std::for_each(inbox.outcomes.rbegin(), inbox.outcomes.rend(), [&](const auto& outcome) {
        shown.push_back(outcome.id);
        text += outcome_text(outcome);
    });
    if (call.json()) {
        print_json(inbox.json);
    } else if (inbox.total == 0) {
        print("nothing new\n");
    } else {
        print_painted(text +
                      fmt::format("{} of {}{}\n", shown.size(), inbox.total,
                                  call.has("--dismiss")
                                      ? ", now dismissed"
                                      : "; `pastor inbox --dismiss` clears those that it shows"));
    }
    notify_of_the_rest(inbox);
    if (call.has("--dismiss") && !shown.empty()) {
        dismiss(call, {.ids = shown});
    }
}

void dismiss_chosen(const Invocation& call) {
    api::InboxDismiss request;
    if (call.has("ID")) {
        auto& ids = request.ids.emplace();
        for (const auto& name : call.values("ID")) {
            ids.push_back(task_id(name));
        }
    }
    if (call.has("--done")) {
        request.state = State::done;
    }
    const std::array given{call.has("ID"), call.has("--all"), call.has("--done")};
    if (std::count(given.begin(), given.end(), true) != 1) {
        throw UsageError("give the tasks, or --done, or --all");
    }
    const int count = dismiss(call, request);
    if (call.json()) {
        print_json(Json{{"dismissed", count}});
    } else {
        print(fmt::format("dismissed {}\n", count));
    }
}

}  // namespace

Command inbox_command() {
    return {"inbox",
            "Review each finished task that nobody has looked at: summary, changes, cost and link",
            "pastor inbox --dismiss",
            {{"--dismiss", "Then clear exactly those that were shown"},
             {"-n,--limit COUNT", "Show only the latest so many; else 100, and 100 older failures"},
             kJson},
            show_inbox,
            {{"dismiss",
              "Clear tasks from the inbox; their output and changes stay",
              "pastor inbox dismiss --done",
              {{"[ID]...", "The tasks"},
               {"--done", "All that are done, and none that failed"},
               {"--all", "All"},
               kJson},
              dismiss_chosen}}};
}

}  // namespace pastor::cli

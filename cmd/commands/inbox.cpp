#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/tasks/summary.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kDefaultLimit = 100;
constexpr std::size_t kSummaryLines = 6;
constexpr std::size_t kOutputLines = 3;

/// Adds older outcomes until there are `limit`, or no more.
void read_older(const Invocation& call, Json& inbox, std::size_t limit, bool only_troubled) {
    Json& outcomes = inbox["outcomes"];
    for (bool more = true; more;) {
        const Json page =
            call.head.call({{"op", "inbox"},
                            {"troubled", only_troubled},
                            {"limit", std::min<std::size_t>(limit - outcomes.size(), 1000)},
                            {"before", outcomes.empty() ? Json() : outcomes.back()["id"]}},
                           IfDown::read_store);
        inbox.update({{"total", page["total"]}, {"troubled", member(page, "troubled")}});
        outcomes.insert(outcomes.end(), page["outcomes"].begin(), page["outcomes"].end());
        more =
            !page["outcomes"].empty() && outcomes.size() < limit && outcomes.size() < page["total"];
    }
}

/// The latest, and unless a limit was asked for, every older one that did not end well.
Json read_inbox(const Invocation& call) {
    Json inbox{{"outcomes", Json::array()}};
    read_older(call, inbox, call.count("--limit").value_or(kDefaultLimit), false);
    if (!call.has("--limit") && inbox["outcomes"].size() < inbox["total"]) {
        read_older(call, inbox, SIZE_MAX, true);
    }
    return inbox;
}

void notify_of_the_rest(const Json& inbox) {
    const Json& shown = inbox["outcomes"];
    const auto troubled = std::count_if(shown.begin(), shown.end(), [](const Json& outcome) {
        return outcome["state"] != "done" || is_incomplete(text_of(outcome["summary"], "outcome"));
    });
    if (const auto rest = count_at(inbox, "total") - std::ssize(shown); rest > 0) {
        notify(fmt::format("{} older ones are left out, of which {} did not end well; see --limit",
                           rest, count_at(inbox, "troubled") - troubled));
    }
}

std::string facts_of(const Json& outcome) {
    Strings facts{text_of(outcome, "machine"),
                  outcome["job"] == "run" ? "" : "job " + text_of(outcome, "job"),
                  age_of(outcome, "finished_secs_ago") + " ago",
                  outcome["usage"].is_null() ? "" : cost_of(outcome["usage"].get<Usage>())};
    std::erase(facts, "");
    return join(facts, ", ");
}

std::string text_for(const Json& outcome) {
    const std::string name = task_name(count_at(outcome, "id"));
    const std::size_t room = terminal_width().value_or(10'000) - 4;
    std::string text = fmt::format("{}  {}  {}\n", painted(name, Paint::bold),
                                   painted_state(text_of(outcome, "state")),
                                   printable_line(clip(text_of(outcome, "title"), 60)));
    const auto add = [&](const char* lead, std::string_view line) {
        for (const auto& part : line.empty() ? Strings{} : wrap(printable_line(line), room)) {
            text += fmt::format("  {}{}\n", lead, part);
        }
    };
    add("", facts_of(outcome));
    add("", text_of(outcome, "error"));
    // Marked, so that an agent's words cannot pass for pastor's.
    const std::string summary(trim(text_of(outcome["summary"], "text")));
    const bool is_output = member(outcome["summary"], "source") == "pane";
    const Strings lines = split(is_output ? last_lines(summary, kOutputLines) : summary, '\n');
    for (std::size_t at = 0; at < std::min(lines.size(), kSummaryLines); ++at) {
        add("│ ",
            lines[at] + (at + 1 == kSummaryLines && lines.size() > kSummaryLines ? " …" : ""));
    }
    if (!outcome["diffstat"].is_null()) {
        add("", text_of(outcome, "diffstat") + (outcome["workspace"] == "changed"
                                                    ? "; pastor task diff " + name
                                                    : "; " + text_of(outcome, "workspace")));
    }
    for (const Json& link : outcome["links"]) {
        text += "  " + printable_line(text_of(link)) + "\n";
    }
    return text + "\n";
}

Json dismiss(const Invocation& call, const Json& ids, const Json& state) {
    int count = 0;
    for (bool more = true; more;) {
        const Json part = call.head.call({{"op", "inbox.dismiss"}, {"ids", ids}, {"state", state}},
                                         IfDown::start_head);
        count += part["dismissed"].get<int>();
        more = part["more"] == true;
    }
    return {{"dismissed", count}};
}

void show(const Invocation& call) {
    const Json inbox = read_inbox(call);
    const Json& outcomes = inbox["outcomes"];
    Json shown = Json::array();
    std::string text;
    for (auto outcome = outcomes.rbegin(); outcome != outcomes.rend(); ++outcome) {
        shown.push_back((*outcome)["id"]);
        text += text_for(*outcome);
    }
    if (call.json()) {
        print_json(outcomes);
    } else if (inbox["total"] == 0) {
        print("nothing new\n");
    } else {
        print_painted(text +
                      fmt::format("{} of {}{}\n", shown.size(), text_of(inbox, "total"),
                                  call.has("--dismiss")
                                      ? ", now dismissed"
                                      : "; `pastor inbox --dismiss` clears those that it shows"));
    }
    notify_of_the_rest(inbox);
    if (call.has("--dismiss") && !shown.empty()) {
        dismiss(call, shown, {});
    }
}

void dismiss_chosen(const Invocation& call) {
    Json ids;
    for (const auto& name : call.values("ID")) {
        ids.push_back(task_id(name));
    }
    const std::array given{call.has("ID"), call.has("--all"), call.has("--done")};
    if (std::count(given.begin(), given.end(), true) != 1) {
        throw UsageError("give the tasks, or --done, or --all");
    }
    const Json result = dismiss(call, ids, call.has("--done") ? Json("done") : Json());
    call.json() ? print_json(result)
                : print(fmt::format("dismissed {}\n", text_of(result, "dismissed")));
}

}  // namespace

Command inbox_command() {
    return {
        "inbox",
        "Review each finished task that nobody has looked at: summary, changes, cost and link",
        "pastor inbox --dismiss",
        {{"--dismiss", "Then clear exactly those that were shown"},
         {"-n,--limit COUNT", "Show only the latest so many; else 100, and every older failure"},
         kJson},
        show,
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

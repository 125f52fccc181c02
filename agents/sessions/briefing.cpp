#include "agents/sessions/briefing.hpp"

#include <fmt/core.h>

#include "agents/sessions/attachments.hpp"
#include "agents/sessions/fitting.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostBriefedItems = 30;

std::string listed(Strings items) {
    if (items.size() > kMostBriefedItems) {
        const std::size_t more = items.size() - kMostBriefedItems;
        items.resize(kMostBriefedItems);
        items.push_back(fmt::format("and {} more", more));
    }
    return printable_line(join(items, ", "));
}

std::string brief_place(const Plan& plan, const RoundContext& context) {
    const std::string folder = printable_line(context.workdir.native());
    if (plan.containment.level == Isolation::none) {
        return fmt::format("You work directly in {}, with no isolation.", folder);
    }
    return fmt::format("You work in {}, which is this task's own (isolation: {}){}.", folder,
                       name_of(plan.containment.level),
                       plan.repo && !plan.branch.empty()
                           ? ", on a branch of its own, normally " + printable_line(plan.branch)
                           : "");
}

std::string brief_writes(const Plan& plan, const RoundContext& context) {
    if (plan.mode == Mode::read_only) {
        return "The mode is read-only: you can change no file. Run only plain commands that read, "
               "from the root of the repo.";
    }
    std::string text = plan.mode ? fmt::format("The mode is {}. ", name_of(*plan.mode)) : "";
    if (plan.containment.enclosed()) {
        text += "You may write in that folder, /tmp and your home folder. The rest is read-only.";
    } else if (plan.mode == Mode::workspace) {
        Strings places{"that folder", context.temp.empty() ? "/tmp" : "$TMPDIR",
                       "the package managers' caches"};
        places.insert(places.end(), plan.writable.begin(), plan.writable.end());
        text += fmt::format(
            "You may write only in: {}. The user can add to these with the key `writable`.",
            listed(places));
    } else {
        text += "Where you write is not limited, so keep to what the task needs.";
    }
    if (!plan.containment.no_touch.empty()) {
        text += fmt::format(" Never change: {}.", listed(plan.containment.no_touch));
    }
    return text;
}

std::string brief_network(const Plan& plan) {
    const Strings& hosts = plan.containment.sandbox.network;
    std::string text = "Commands have the machine's network.";
    if (plan.containment.enclosed()) {
        text = fmt::format("{} The user can open a host with the key `sandbox.network`.",
                           hosts.empty() ? "Commands have no network but their own localhost."
                                         : fmt::format("Commands reach only {}, by the proxy in "
                                                       "$HTTPS_PROXY.",
                                                       listed(hosts)));
    }
    if (plan.oversight.refuses(plan.mode) && !mentions_tool(plan.lists.allow, "WebFetch") &&
        !mentions_tool(plan.lists.allow, "WebSearch")) {
        text += " Your web tools are not allowed.";
    }
    return text;
}

Strings brief_rules(const Plan& plan) {
    const bool refuses = plan.oversight.refuses(plan.mode);
    Strings lines;
    if (!plan.lists.deny.empty()) {
        lines.push_back(fmt::format("Denied: {}.", listed(patterns_of(plan.lists.deny))));
    }
    if (!plan.lists.ask.empty()) {
        lines.push_back(fmt::format("{}: {}.", refuses ? "Also refused" : "These wait for approval",
                                    listed(patterns_of(plan.lists.ask))));
    }
    if (!plan.lists.allow.empty()) {
        lines.push_back(fmt::format("Allowed: {}.", listed(patterns_of(plan.lists.allow))));
    }
    if (plan.oversight.asks_about_all()) {
        lines.emplace_back("Every command and edit waits for approval.");
    }
    lines.push_back(fmt::format(
        "What is not allowed{} {}. Do not work around a refusal; say what you were refused.",
        plan.guarded && plan.oversight.has_risky_list(plan.mode) ? ", or is risky," : "",
        refuses ? "is refused" : "waits for approval"));
    return lines;
}

Strings brief_files(const Plan& plan, const RoundContext& context) {
    Strings lines = context.facts;
    if (const auto files = attached_files(context); !files.empty()) {
        lines.push_back(fmt::format("The user has attached these, so look at each: {}.",
                                    listed({files.begin(), files.end()})));
    }
    if (plan.mode != Mode::read_only) {
        lines.push_back(
            fmt::format("Files for the user that do not belong in the repo, such as a report or a "
                        "screenshot, go in $PASTOR_OUT, which is {}.",
                        printable_line(context.out().native())));
    }
    if (context.skills.empty() || !adapter_for(plan.kind).traits.is_briefed_on_skills) {
        return lines;
    }
    std::string skills = fmt::format(
        "You have these skills. When one fits, follow {}/skills/NAME/SKILL.md, or load it with a "
        "tool for skills if you have one:",
        printable_line(setup_in(context.folder).native()));
    for (const auto& [name, description] : context.skills) {
        skills += fmt::format("\n  {}: {}", name, printable_line(clip(description, 1024)));
    }
    lines.push_back(std::move(skills));
    return lines;
}

std::string brief_outcome(const Plan& plan) {
    if (plan.containment.level == Isolation::none) {
        return "What you change stays there; pastor does not commit or push it.";
    }
    const std::string delivery = variable(plan.about, "deliver");
    return fmt::format(
        "Your commits, and whatever else git would commit there, are collected when you finish, so "
        "leave no scratch files. {} Do not push unless the task says so.",
        delivery.empty()   ? "A person then keeps or discards the change."
        : delivery == "pr" ? "pastor then offers the change as a pull request, and closes the "
                             "issue itself, so no commit's message is to close one."
                           : "pastor then pushes the change as a branch.");
}

}  // namespace

std::string briefing_for(const Plan& plan, const RoundContext& context) {
    Strings lines{"From pastor, which has started you:", brief_place(plan, context),
                  brief_writes(plan, context), brief_network(plan)};
    for (std::string& line : brief_rules(plan)) {
        lines.push_back(std::move(line));
    }
    for (std::string& line : brief_files(plan, context)) {
        lines.push_back(std::move(line));
    }
    if (plan.mode != Mode::read_only) {
        lines.push_back(brief_outcome(plan));
    }
    if (!plan.interactive) {
        lines.push_back(fmt::format(
            "Nobody is watching, and you have {}. Decide what you can yourself. If you cannot go "
            "on without an answer, end your reply with the question.",
            format_duration(plan.timeout)));
        lines.emplace_back(
            "Whatever you leave running is stopped when you finish. If you end your turn to wait "
            "for a background job, say that you are waiting.");
    }
    return join(lines, "\n- ") + (plan.continues || context.users_instructions.empty()
                                      ? ""
                                      : "\n" + context.users_instructions);
}

std::string summary_request(const Plan& plan) {
    std::string text =
        "When you have finished, hand in a short summary by running, as a command of its own: "
        "pastor task done --current --summary '…'\nBegin the summary with the outcome (done, "
        "partial, blocked or nothing to do), then say what you did and what is left, in under "
        "2,000 characters.";
    if (plan.repo && plan.containment.level != Isolation::none && !plan.is_scratch &&
        plan.mode != Mode::read_only) {
        text +=
            " If you have changed files, add --title '…' with one line in the imperative, as for a "
            "commit. Title and summary may become those of a pull request, so write for a "
            "colleague: what was wrong, what the whole change does, and how you tested it.";
    }
    return text;
}

}  // namespace pastor

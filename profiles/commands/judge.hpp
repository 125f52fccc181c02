#pragma once

#include "core/policy/lists.hpp"
#include "profiles/commands/pattern.hpp"
#include "profiles/commands/risky.hpp"

namespace pastor {

/// From the mildest.
enum class Decision { allow, ask, deny };
constexpr auto names(Decision) { return std::array{"allow", "ask", "deny"}; }

struct Ruling {
    /// The reasons that some caller treats differently from the rest.
    enum class Reason { rule, asks_about_all, deletes_outside };

    Decision decision = Decision::allow;
    /// In words, with the layer that it came from. Empty for an allow.
    std::string rule = {};
    /// For a deletion, what is there now.
    Strings notes = {};
    /// It depends on how files or the repo stand, and not on the words alone.
    bool conditional = false;
    /// It is by the built-in risky list.
    bool risky = false;
    Reason reason = Reason::rule;

    /// Becomes `other` if that is stricter. Of two asks, one that only a person may answer is.
    void raise_to(Ruling other) {
        if (std::pair(other.decision, other.risky) > std::pair(decision, risky)) {
            *this = std::move(other);
        }
    }
};

/// Why something that got this ruling is refused, when nobody is asked.
std::string refusal_of(const Ruling& ruling);

/// Holds one program start against the `Bash(…)` denies and asks, and the risky list.
class Judge {
public:
    Judge(const Lists& lists, bool with_risky_list);

    /// `words` are the program's bare name and its arguments.
    Ruling rule_on(const Strings& words, const CommandContext& context) const;

    /// False if no rule could match a program of this name.
    bool concerns(const std::string& program) const;

    /// The programs that rules name.
    Strings programs() const;

private:
    struct Clause {
        Decision decision;
        Rule rule;
        Condition condition;
        CommandPattern pattern;
        bool risky;
    };

    void add(Decision decision, const Rule& rule, Condition condition, bool risky = false);
    static Ruling apply(const Clause& clause, const Act& act, const Strings& words,
                        const CommandContext& context);

    /// By program, denies first. Those under "" may match any.
    std::map<std::string, std::vector<Clause>, std::less<>> clauses_;
};

/// Why the guard cannot hold all of a rule on commands; nothing if it can.
std::optional<std::string> blind_spot_of(const Rule& rule);

}  // namespace pastor

#include "head/gateway/reservations.hpp"

#include "core/base/json.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

/// Code has fewer bytes to a token than prose. An image has many more, and no context is larger.
constexpr std::int64_t kFewestBytesPerToken = 3;
constexpr std::int64_t kLargestContext = 1'000'000;
/// For a conversation that the provider holds.
constexpr std::int64_t kUsualContext = 200'000;
/// For a request that sets no limit, the most that models write.
constexpr std::int64_t kLongestReply = 128'000;

std::int64_t most_output_of(const Json& request, bool is_first, bool is_strict) {
    std::int64_t tokens = 0;
    std::int64_t copies = std::max<std::int64_t>(count_at(request, "n"), 1);
    for (const char* key : {"max_tokens", "max_completion_tokens", "max_output_tokens"}) {
        tokens = std::max(tokens, count_at(request, key));
    }
    for (const char* key : {"generationConfig", "generation_config"}) {
        const Json& gemini = member(request, key);
        tokens = std::max(
            {tokens, count_at(gemini, "maxOutputTokens"), count_at(gemini, "max_output_tokens")});
        copies = std::max(
            {copies, count_at(gemini, "candidateCount"), count_at(gemini, "candidate_count")});
    }
    // Agents allow far more than they use, or set no limit; their subagents would go one by one.
    const bool is_trusted = !is_first && (tokens == 0 || !is_strict);
    tokens = tokens == 0 ? kLongestReply : tokens;
    tokens = is_trusted ? std::min(tokens, kLongReplyTokens) : tokens;
    return std::min(tokens, kLargestContext) * std::min<std::int64_t>(copies, 1000);
}

template <typename Map>
double spent_by(const Map& spent, const std::string& name) {
    const auto found = spent.find(name);
    return found != spent.end() ? found->second : 0;
}

}  // namespace

Usage worst_case_of(const Json& request, std::size_t bytes, const Price& price, const Usage& so_far,
                    bool is_strict) {
    const bool is_first = so_far.turns == 0;
    const bool continues = !member(request, "previous_response_id").is_null() ||
                           !member(request, "conversation").is_null() ||
                           !member(request, "cachedContent").is_null();
    Usage most;
    most.turns = 1;
    most.input_tokens =
        std::min(static_cast<std::int64_t>(bytes) / kFewestBytesPerToken, kLargestContext) +
        (continues ? kUsualContext : 0);
    most.output_tokens = most_output_of(request, is_first, is_strict);
    most.cost_usd =
        (static_cast<double>(most.input_tokens) * std::max(price.input, price.cache_write) +
         static_cast<double>(most.output_tokens) * price.output) /
        1e6;
    if (!is_first) {
        most.cost_usd =
            std::max(most.cost_usd, so_far.dollars() / static_cast<double>(so_far.turns));
    } else if (most.cost_usd > 0) {
        most.cost_usd = std::max(most.cost_usd, kLeastForFirstReply);
    }
    return most;
}

Reservations::Id Reservations::ask(const Task& task, const Usage& most, Granted granted) {
    waiting_[++last_] = {task.id,
                         {{{Payer::task, task_name(task.id)},
                           {Payer::flock, task.flock},
                           {Payer::provider, task.setup->provider.value_or("")}}},
                         most,
                         std::move(granted)};
    return last_;
}

void Reservations::release(Id id) {
    waiting_.erase(id);
    const auto found = in_flight_.find(id);
    if (found == in_flight_.end()) {
        return;
    }
    for (const Account& account : found->second.accounts) {
        Usage& reserved = reserved_.at(account);
        reserved = reserved.beyond(found->second.most);
        if (reserved.turns == 0) {
            reserved_.erase(account);
        }
    }
    in_flight_.erase(found);
}

bool Reservations::fits(const Request& request, const Account& account, const Board& board) const {
    const auto reserved = reserved_.find(account);
    if (reserved == reserved_.end()) {
        return true;
    }
    Usage wanted = reserved->second;
    wanted += request.most;
    Limits left;
    const auto& [payer, name] = account;
    if (const Task* task = board.live.find(request.task); payer == Payer::task && task != nullptr) {
        left = task->setup->limits.less(task->counted());
    } else if (const Flock* flock = board.config.find_flock(name);
               payer == Payer::flock && flock != nullptr && flock->daily_budget) {
        left.budget = *flock->daily_budget - spent_by(board.accounts.of_flock, name);
    } else if (const auto provider = board.config.providers.find(name);
               payer == Payer::provider && provider != board.config.providers.end() &&
               provider->second.daily_budget) {
        left.budget = *provider->second.daily_budget - spent_by(board.accounts.of_provider, name);
    }
    return wanted.dollars() <= left.budget.value_or(wanted.dollars()) &&
           wanted.tokens() <= left.max_tokens.value_or(wanted.tokens()) &&
           wanted.turns <= left.max_turns.value_or(wanted.turns);
}

std::vector<Reservations::Granted> Reservations::grant(const Board& board) {
    std::vector<Granted> granted;
    std::set<Account> full;
    for (auto next = waiting_.begin(); next != waiting_.end();) {
        const auto current = next++;
        Request& request = current->second;
        // Only the first that it waits for, so that one task's backlog holds up no other task.
        const auto* lacking = std::find_if(
            request.accounts.begin(), request.accounts.end(),
            [&](const Account& one) { return full.contains(one) || !fits(request, one, board); });
        if (lacking != request.accounts.end()) {
            full.insert(*lacking);
            continue;
        }
        for (const Account& account : request.accounts) {
            reserved_[account] += request.most;
        }
        granted.push_back(std::move(request.granted));
        in_flight_.insert(waiting_.extract(current));
    }
    return granted;
}

}  // namespace pastor

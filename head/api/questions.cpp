#include "core/api/task_queries.hpp"
#include "head/api/call.hpp"
#include "head/state/planning.hpp"
#include "head/state/reports.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxReplyBytes = 8 << 20;

Json result_for(Ledger& ledger, const LiveConfig& config, Jobs& jobs, const Task& asker,
                std::string_view line) {
    const Json request = parse_json(line);
    const bool reads =
        contains(std::array{api::TaskList::kName, api::TaskDescribe::kName, api::TaskRead::kName},
                 text_at(request, "op"));
    if (!reads || !reads_fleet(ledger.config(), asker)) {
        throw Error("agent_refused", "{} may not do that to other tasks", task_name(asker.id));
    }
    Call call{request, ledger, config, jobs, true, {"", asker.id}};
    return handle(call);
}

}  // namespace

void answer_question(Ledger& ledger, const LiveConfig& config, Jobs& jobs,
                     const std::string& machine, const frame::Question& question) {
    const auto asker = task_placed_on(ledger, machine, question.launch);
    if (!asker) {
        return;
    }
    std::string line;
    try {
        line = json_line({{"ok", result_for(ledger, config, jobs, *asker, question.line)}});
        if (line.size() > kMaxReplyBytes) {
            throw Error("too_large", "the answer is larger than 8 MiB; ask for less");
        }
    } catch (const std::exception& failure) {
        line = json_line(error_message(failure));
    }
    ledger.send(machine, frame::Tell{question.launch, order::Reply{question.id, std::move(line)}});
}

}  // namespace pastor

#include "head/streams/mcp_proxies.hpp"

#include <deque>

#include "agents/session.hpp"
#include "core/base/random.hpp"
#include "core/base/redact.hpp"
#include "core/base/sockets.hpp"
#include "core/protocol/json_rpc.hpp"
#include "core/tasks/input.hpp"
#include "head/log/log.hpp"
#include "head/state/audit.hpp"
#include "head/state/reports.hpp"
#include "head/streams/mcp_filter.hpp"
#include "head/streams/mcp_process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostServersOfATask = 32;
constexpr std::size_t kMostWaitingCalls = 8;
constexpr std::size_t kAuditedChars = 2000;
/// Past this, the side that writes has to wait for the other.
constexpr std::size_t kMostUnread = 1 << 20;
/// These count against what a round may send, so that a task can neither start servers nor fill the
/// audit trail without end.
constexpr std::int64_t kCostOfAServer = 256 << 10;
constexpr std::int64_t kCostOfACall = 512;

void charge_round(Ledger& ledger, const Task& task, std::int64_t cost) {
    if (task.round.bytes + cost > kMaxRoundBytes / 4 * 3) {
        throw Error("too_large", "this round has used its MCP servers too often");
    }
    ledger.apply(task.id, input::Progress{task.round.seq, cost});
}

}  // namespace

class McpProxies::Proxy {
public:
    Proxy(McpProxies& all, const Task& task, std::string name, Fd socket)
        : all_(all),
          name_(std::move(name)),
          host_(task.host()),
          launch_(task.round.launch),
          setup_(task.setup),
          filter_([this](const std::string& tool) {
              return rule_on_mcp_call(*setup_, name_, tool).decision != Decision::deny;
          }),
          task_(all.loop_, std::move(socket),
                {.data = [this](std::string_view bytes) { or_end([&] { on_data(bytes); }); },
                 .drained = [this] { pace(); }}),
          server_(all.loop_, all.ledger_.config().mcp.at(name_),
                  {[this](Json message) { pass(filter_.from_server(std::move(message))); },
                   [this](const std::string& why) { end(why); }, [this] { pace(); }}) {
        task_.write("ok\n");
    }

    /// The keeper put the request to the person, so what they saw is compared with what was asked.
    void on_answer(const std::string& launch, const order::Answer& answer) {
        if (launch != launch_ || waiting_.empty() || answer.request != waiting_.front().request) {
            return;
        }
        const event::Asked& mine = waiting_.front();
        const auto asking = task_placed_on(all_.ledger_, host_, launch_);
        const std::vector<Approval> approvals =
            asking ? asking->approvals() : std::vector<Approval>{};
        const bool is_as_asked =
            std::any_of(approvals.begin(), approvals.end(), [&](const Approval& shown) {
                return shown.asked.request == mine.request && shown.asked.tool == mine.tool &&
                       shown.asked.detail == mine.detail;
            });
        std::optional<std::string> refusal;
        if (!answer.allow) {
            refusal = "it was not approved" + (answer.reason.empty() ? "" : ": " + answer.reason);
        } else if (!is_as_asked) {
            refusal = "it could not be shown whole for approval, as when it holds a secret";
        }
        decide_in({}, refusal);
    }

private:
    Task task() const {
        auto found = task_placed_on(all_.ledger_, host_, launch_);
        if (!found || found->finished() || !all_.ledger_.config().mcp.contains(name_)) {
            throw Error("refused", "its task is over, or pastor.toml no longer has it");
        }
        return std::move(*found);
    }

    void on_data(std::string_view bytes) {
        lines_.append(bytes);
        while (const auto line = has_ended_ ? std::nullopt : lines_.next()) {
            if (!trim(*line).empty()) {
                pass(filter_.from_task(parse_json(*line)));
            }
        }
    }

    void pass(const McpFilter::Outcome& outcome) {
        if (!outcome.to_server.is_null()) {
            server_.send(outcome.to_server);
        }
        if (!outcome.to_task.is_null()) {
            task_.write(json_line(outcome.to_task));
        }
        if (outcome.call) {
            rule_on(*outcome.call);
        }
        pace();
    }

    void pace() {
        const bool is_task_behind = task_.unwritten() > kMostUnread;
        server_.pause(has_ended_ || is_task_behind);
        task_.pause(has_ended_ || is_task_behind || server_.unwritten() > kMostUnread);
    }

    void rule_on(const McpFilter::Call& call) {
        const Ruling ruling = rule_on_mcp_call(*setup_, name_, call.tool);
        if (ruling.decision != Decision::ask) {
            return carry_out(call, ruling.decision == Decision::deny ? std::optional(ruling.rule)
                                                                     : std::nullopt);
        }
        if (call.detail.size() > kMaxAskedChars || waiting_.size() == kMostWaitingCalls) {
            return carry_out(call, "it is too long to approve, or too many others are waiting");
        }
        waiting_.push_back(
            {"m" + random_hex(6), mcp_tool_name(name_, call.tool), call.detail, "", ruling.rule});
        waiting_calls_.push_back(call);
        if (waiting_.size() == 1) {
            ask();
        }
    }

    void ask() {
        all_.transaction_([&] {
            all_.ledger_.send(host_, frame::Tell{launch_, order::Ask{waiting_.front()}});
        });
        decide_in(setup_->oversight.timeout(), "nobody approved it in time");
    }

    /// Settles the first waiting call. Never at once, since a transaction may be ending.
    void decide_in(Seconds delay, const std::optional<std::string>& refusal) {
        decision_.set(delay, [this, refusal] {
            or_end([&] {
                if (filter_.awaits(waiting_calls_.front())) {
                    carry_out(waiting_calls_.front(), refusal);
                }
                waiting_.pop_front();
                waiting_calls_.pop_front();
                if (!waiting_.empty()) {
                    ask();
                }
            });
        });
    }

    /// The record is on disk before the server hears of the call.
    void carry_out(const McpFilter::Call& call, const std::optional<std::string>& refusal) {
        const AuditRecord record{refusal ? AuditRecord::Kind::refused : AuditRecord::Kind::tool,
                                 clip(Redactor()(call.detail), kAuditedChars), "",
                                 mcp_tool_name(name_, call.tool), refusal.value_or("")};
        all_.transaction_([&] {
            const Task now = task();
            charge_round(all_.ledger_, now, kCostOfACall + std::ssize(record.command));
            audit::seen_by_head(all_.ledger_, now, record);
        });
        if (refusal) {
            task_.write(json_line(filter_.refuse(call, *refusal)));
        } else {
            server_.send(call.request);
        }
    }

    void or_end(const Callback& work) {
        try {
            work();
        } catch (const std::exception& failure) {
            end(failure.what());
        }
    }

    void end(const std::string& why) {
        if (std::exchange(has_ended_, true)) {
            return;
        }
        const std::string told = fmt::format("the MCP server {} has stopped: {}", name_, why);
        decision_.cancel();
        waiting_.clear();
        for (const Json& error : filter_.fail_all(told)) {
            task_.write(json_line(error));
        }
        task_.finish();
        pace();
        all_.warn(host_, launch_, told);
    }

    McpProxies& all_;
    std::string name_;
    std::string host_;
    std::string launch_;
    Shared<Setup> setup_;
    McpFilter filter_;
    LineBuffer lines_{kMaxMcpMessageBytes};
    /// The calls that need approval, and the request for each. One is asked about at a time.
    std::deque<McpFilter::Call> waiting_calls_;
    std::deque<event::Asked> waiting_;
    Timer decision_{all_.loop_};
    bool has_ended_ = false;
    Stream task_;
    McpProcess server_;
};

StreamServer McpProxies::serve(const StreamRequest& request) {
    const std::string& name = request.subject;
    const auto& servers = ledger_.config().mcp;
    if (!contains(request.task.setup->mcp, name) || !servers.contains(name) ||
        servers.at(name).on != McpServer::Place::head) {
        throw Error("refused", "this task is granted no such server");
    }
    if (request.others >= kMostServersOfATask) {
        throw Error("refused", "a task may have {} MCP connections at once", kMostServersOfATask);
    }
    try {
        transaction_([&] { charge_round(ledger_, request.task, kCostOfAServer); });
        auto [near, far] = make_socket_pair();
        const auto proxy = std::make_shared<Proxy>(*this, request.task, name, std::move(far));
        std::erase_if(proxies_, [](const auto& held) { return held.expired(); });
        proxies_.push_back(proxy);
        return {std::move(near), proxy};
    } catch (const Error& failure) {
        warn(request.task.host(), request.task.round.launch,
             fmt::format("the MCP server {} could not start: {}", name, failure.what()));
        throw;
    }
}

void McpProxies::warn(const std::string& host, const std::string& launch, const std::string& text) {
    log_failure([&] {
        transaction_([&] {
            if (const auto task = task_placed_on(ledger_, host, launch);
                task && !contains(task->round.warnings, text)) {
                ledger_.apply(task->id, input::Report{{task->round.seq, 0}, event::Warned{text}});
            }
        });
    });
}

void McpProxies::on_sent(const HeadFrame& frame) {
    const auto* tell = std::get_if<frame::Tell>(&frame);
    const auto* answer = tell != nullptr ? std::get_if<order::Answer>(&tell->order) : nullptr;
    for (const auto& held : proxies_) {
        if (const auto proxy = answer != nullptr ? held.lock() : nullptr) {
            proxy->on_answer(tell->launch, *answer);
        }
    }
}

}  // namespace pastor

#include "head/gateway/exchange.hpp"

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/tasks/input.hpp"
#include "head/gateway/replies.hpp"
#include "head/gateway/request_rules.hpp"
#include "head/log/log.hpp"
#include "head/state/accounts.hpp"
#include "head/state/audit.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxErrorBytes = 64 << 10;
constexpr Seconds kHeadTimeout{60};
/// What a refusal counts against the most that a round may store.
constexpr std::int64_t kRefusalCost = 16 << 10;

const Task* running_task(const Ledger& ledger, const std::string& machine,
                         const std::string& launch) {
    const Task* task = ledger.board().live.find(task_of_launch(launch).value_or(0));
    return task != nullptr && task->round.launch == launch && task->placed() &&
                   task->is_on(machine) && !task->finished()
               ? task
               : nullptr;
}

}  // namespace

Exchange::Exchange(Upstream& upstream, std::string machine, std::string launch, Handlers handlers)
    : upstream_(upstream),
      machine_(std::move(machine)),
      launch_(std::move(launch)),
      handlers_(std::move(handlers)),
      deadline_(upstream.loop) {
    deadline_.set(kHeadTimeout, [this] { finish(); });
}

void Exchange::or_refuse(const Callback& work) {
    try {
        if (!is_over_) {
            work();
        }
    } catch (const std::exception& failure) {
        const std::string code = code_of(failure);
        refuse(code == "too_large"               ? 413
               : fetch_ || code == "store_error" ? 502
                                                 : 400,
               failure.what());
    }
}

const Task* Exchange::admit() {
    const Task* task = running_task(upstream_.ledger, machine_, launch_);
    if (task == nullptr || !task->setup->provider ||
        !dialect::shows_token(request_.headers, task->round.token)) {
        refuse(401, "that is not the token of a running task");
        return nullptr;
    }
    provider_ = upstream_.ledger.config().provider(*task->setup->provider);
    const auto route = dialect::route_of(provider_, request_.method, request_.target);
    if (!route) {
        refuse_and_audit(403, "only the provider's model routes pass");
        return nullptr;
    }
    route_ = *route;
    if (const auto why = task->placement()->halt ? std::optional(task->placement()->halt->reason)
                         : route_.is_metered     ? accounts::out_of_money(upstream_.ledger, *task)
                                                 : std::nullopt) {
        stop_task({Ending::spent, *why});
        refuse(402, *why);
        return nullptr;
    }
    return task;
}

void Exchange::on_data(std::string_view bytes) {
    or_refuse([&] {
        if (request_.is_whole || bytes.empty()) {
            return;
        }
        const bool had_head = request_.has_head;
        request_bytes_ += bytes.size();
        request_.feed(bytes);
        if (request_.has_head) {
            deadline_.cancel();
        }
        // At its head, so that no stranger's body is held; and again when it is about to go.
        if (request_.has_head && (!had_head || request_.is_whole) && admit() != nullptr &&
            request_.is_whole) {
            on_key_ = std::make_shared<Keys::OnKey>(
                [this](const Key& key) { or_refuse([&] { prepare(key); }); });
            upstream_.keys.fetch(provider_, on_key_);
        }
    });
}

void Exchange::prepare(const Key& key) {
    const Task* task = admit();
    if (task == nullptr) {
        return;
    }
    if (key.failure) {
        stop_task({Ending::logged_out, *key.failure});
        return refuse(401, *key.failure);
    }
    if (const auto objection =
            dialect::objection_to_key(provider_, key.value, "agent " + task->setup->agent);
        objection && task->setup->kind != "claude") {
        stop_task({Ending::failed, *objection});
        return refuse(403, *objection);
    }
    key_ = key.value;
    Json body;
    if (request_.method == "POST") {
        body = outline_of(request_.body);
        if (const auto objection = objection_to(body, *task->setup)) {
            return refuse_and_audit(403, *objection);
        }
        model_ = clip(route_.model.empty() ? text_at(body, "model") : route_.model, 200);
        ask_for_usage(request_.body, body, route_.url);
    } else {
        request_.body.clear();
    }
    if (!route_.is_metered) {
        return forward();
    }
    Price price = price_or_dearest(upstream_.ledger.config().prices, model_);
    if (request_.body.find(R"("1h")") != std::string::npos) {  // It may be cached for an hour.
        price.cache_write = std::max(price.cache_write, 2 * price.input);
    }
    const Usage so_far = task->usage.value_or(Usage{});
    const Usage most = worst_case_of(body, request_.body.size(), price, so_far,
                                     has_set_budget(upstream_.ledger.board(), *task));
    const Charge if_lost{provider_.name, model_, estimate_of_lost_reply(most, so_far)};
    reservation_ = upstream_.reservations.ask(*task, most, [this, if_lost] {
        or_refuse([&] {
            upstream_.bookings.catch_up();
            // Those that it waited for may have spent the rest.
            if (const Task* running = admit()) {
                booking_ = upstream_.bookings.open(running->id, if_lost);
                forward();
            }
        });
    });
    upstream_.grant_soon();
}

void Exchange::forward() {
    fetch_ = upstream_.fetch(
        Fetch::Request{route_.url, dialect::headers_for(provider_, request_.headers, key_),
                       std::move(request_.body)},
        Fetch::Handlers{[this](int status, const StringMap& headers) { on_head(status, headers); },
                        [this](std::string_view bytes) { or_refuse([&] { on_body(bytes); }); },
                        [this](const auto& failure) { or_refuse([&] { on_end(failure); }); }});
}

void Exchange::on_head(int status, const StringMap& headers) {
    status_ = status;
    reply_headers_ = headers;
    if (status < 300) {
        unsent_ = reply_head(status, headers);
        if (route_.is_metered) {
            meter_.emplace(request_bytes_);
            upstream_.overloads.erase(task_of_launch(launch_).value());
        }
    }
}

void Exchange::on_body(std::string_view bytes) {
    if (status_ >= 300) {
        unsent_ += bytes.substr(0, kMaxErrorBytes - unsent_.size());
        return;
    }
    send(std::exchange(unsent_, {}) + chunk_of(bytes));
    fetch_->pause(window_ <= 0);
    // Now, since the agent may ask again before the stream has closed.
    if (meter_ && meter_->feed(bytes)) {
        book();
    }
}

void Exchange::on_end(const std::optional<std::string>& failure) {
    if (failure) {
        fetch_.reset();
        return refuse(502,
                      fmt::format("no whole reply from provider {}: {}", provider_.name, *failure));
    }
    if (status_ >= 300) {
        return on_error_reply();
    }
    send(unsent_ + chunk_of(""));
    finish();
}

void Exchange::on_error_reply() {
    // Providers quote the key that they refuse.
    const std::string body = Redactor(StringMap{{"key", key_}})(unsent_);
    if (const auto trouble =
            trouble_in(provider_, status_, reply_headers_, body, upstream_.ledger.now());
        trouble && (!is_overloaded(status_) || has_overload_lasted())) {
        stop_task(*trouble);
    }
    send(whole_reply(status_, reply_headers_, body));
    finish();
}

bool Exchange::has_overload_lasted() {
    constexpr int kLasting = 3;  // Claude gives up then.
    auto& overloads = upstream_.overloads;
    std::erase_if(overloads, [&](const auto& entry) {
        return !upstream_.ledger.board().live.contains(entry.first);
    });
    int& count = overloads[task_of_launch(launch_).value()];
    count = (count + 1) % kLasting;
    return count == 0;
}

void Exchange::credit(std::int64_t bytes) {
    window_ = std::min(window_ + std::clamp<std::int64_t>(bytes, 0, 1 << 30), kStreamWindow);
    if (fetch_ && !is_over_) {
        fetch_->pause(window_ <= 0);
    }
}

void Exchange::abandon() {
    if (!fetch_ || !route_.is_metered) {
        return finish();
    }
    shut();
    window_ = kStreamWindow;
    fetch_->pause(false);
}

void Exchange::refuse(int status, const std::string& why) {
    if (!has_replied_ && !is_over_) {
        send(whole_reply(status, {{"content-type", "application/json"}},
                         dialect::error_body(status, why)));
    }
    finish();
}

void Exchange::refuse_and_audit(int status, const std::string& why) {
    Ledger& ledger = upstream_.ledger;
    upstream_.transaction([&] {
        const Task task = ledger.task(task_of_launch(launch_).value());
        if (task.round.bytes + kRefusalCost <= kMaxRoundBytes) {
            const std::string line =
                fmt::format("{} {}", request_.method, clip(request_.target, 200));
            audit::report(ledger, task,
                          event::Audited{{{AuditRecord::Kind::refused, line, "", "Gateway", why,
                                           ledger.now()}}});
            ledger.apply(task.id, input::Progress{task.round.seq, kRefusalCost});
        }
    });
    refuse(status, why);
}

void Exchange::stop_task(const event::Ended& why) {
    Ledger& ledger = upstream_.ledger;
    upstream_.transaction([&] {
        const Task* running = running_task(ledger, machine_, launch_);
        if (running == nullptr || running->placement()->halt) {
            return;
        }
        const Task& task = *running;
        const bool is_of_account = why.how == Ending::limited || why.how == Ending::logged_out;
        if (is_of_account) {
            accounts::hold(ledger, task, why);
        }
        // A command cannot be taken up again, so it is left to make what it can of the reply.
        if (!is_of_account || adapter_for(task.setup->kind).traits.resumes) {
            ledger.apply(task.id, input::Halt{why});
        }
    });
}

void Exchange::book() {
    Charge charge{provider_.name, model_, {}};
    if (meter_) {
        const Prices& prices = upstream_.ledger.config().prices;
        if (const std::string& named = meter_->model();
            !named.empty() && (price_of(prices, named) != nullptr || model_.empty())) {
            charge.model = named;
        }
        charge.usage = meter_->take(prices, charge.model);
    }
    if (booking_ || charge.usage != Usage{}) {
        upstream_.bookings.close(std::exchange(booking_, {}).value_or(0),
                                 task_of_launch(launch_).value(), charge);
    }
}

void Exchange::send(std::string bytes) {
    if (is_shut_) {
        return;
    }
    has_replied_ = true;
    window_ -= std::ssize(bytes);
    handlers_.reply(std::move(bytes));
}

void Exchange::shut() {
    if (!std::exchange(is_shut_, true)) {
        handlers_.shut();
    }
}

void Exchange::finish() {
    if (std::exchange(is_over_, true)) {
        return;
    }
    fetch_.reset();
    request_.body = std::string();
    shut();
    handlers_.over();
    try {
        if (meter_) {
            meter_->close();
        }
        book();
    } catch (const std::exception& failure) {
        log_line(fmt::format("what {} used could not be booked: {}", launch_, failure.what()));
    }
    if (reservation_) {
        upstream_.reservations.release(*reservation_);
        upstream_.grant_soon();
    }
}

}  // namespace pastor

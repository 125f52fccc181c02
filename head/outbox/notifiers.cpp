#include "head/outbox/notifiers.hpp"

#include "connectors/catalogue.hpp"
#include "core/base/json.hpp"
#include "core/store/button_store.hpp"
#include "head/state/notifications.hpp"

namespace pastor {
namespace {

constexpr Seconds kLongestRelisten{30};

std::optional<Time> earlier_of(std::optional<Time> one, std::optional<Time> other) {
    return one && other ? std::min(one, other) : std::max(one, other);
}

}  // namespace

void Notifiers::wake() {
    if (services_.ledger.config().notifiers.empty() && listeners_.empty()) {
        return;
    }
    soon_.set({}, [this] {
        try {
            due_.set(poll());
        } catch (const std::exception& failure) {
            services_.log(fmt::format("the notifiers: {}", failure.what()));
            due_.set(current_time() + kLongestRelisten);
        }
    });
}

StringMap Notifiers::errors() const {
    StringMap found;
    for (const auto& [name, listener] : listeners_) {
        if (listener.error) {
            found[name] = *listener.error;
        }
    }
    return found;
}

std::optional<Time> Notifiers::poll() {
    Ledger& ledger = services_.ledger;
    std::optional<Time> next;
    services_.transaction([&] {
        ButtonStore(ledger.store()).forget_old(ledger.now());
        for (const auto& [name, notifier] : ledger.config().notifiers) {
            if (const auto due = notifications::next_digest(ledger, name);
                due && *due <= ledger.now()) {
                notifications::queue_digest(ledger, name);
            }
            next = earlier_of(next, notifications::next_digest(ledger, name));
        }
    });
    return earlier_of(next, match_listeners());
}

std::optional<Time> Notifiers::match_listeners() {
    const auto& notifiers = services_.ledger.config().notifiers;
    std::optional<Time> next;
    StringMap wanted;
    for (const auto& [name, until] : ButtonStore(services_.ledger.store()).notifiers()) {
        if (notifiers.contains(name) && notifiers.at(name).answers) {
            wanted[name] = json_line({{"notifier", notifiers.at(name)}});
            next = earlier_of(next, until);
        }
    }
    std::erase_if(listeners_, [&](const auto& entry) {
        return !wanted.contains(entry.first) || wanted.at(entry.first) != entry.second.input;
    });
    for (const auto& [name, input] : wanted) {
        if (const auto [place, is_new] = listeners_.try_emplace(name, loop_); is_new) {
            place->second.input = input;
            listen(name);
        }
    }
    return next;
}

void Notifiers::listen(const std::string& name) {
    const auto on_line = [this, name](const Json& line) {
        Listener& listener = listeners_.at(name);
        if (text_at(line, "type") == "listening" && std::exchange(listener.error, {})) {
            listener.back_off = Seconds(1);
            services_.transaction([&] { services_.ledger.touch(); });
        }
        // Anyone may be able to post there, and only a real token is worth a transaction.
        if (const std::string token = text_at(line, "token");
            ButtonStore(services_.ledger.store()).find(name, token)) {
            services_.transaction([&] { notifications::press(services_.ledger, name, token); });
        }
    };
    Listener& listener = listeners_.at(name);
    try {
        const Connector connector = connector_of(services_.ledger.config().notifiers.at(name));
        listener.step.reset();
        listener.step = services_.start_step(
            {.connector = connector,
             .step = connector.source.value(),
             .input = listener.input,
             .job = {},
             .lane = "presses." + name,
             .endless = true},
            {on_line, [this, name](const StepResult& result) { restart(name, result.failure); }});
    } catch (const std::exception& failure) {
        restart(name, StepFailure{failure.what()});
    }
}

void Notifiers::restart(const std::string& name, const std::optional<StepFailure>& failure) {
    Listener& listener = listeners_.at(name);
    listener.error = failure ? failure->why : "the server ended the stream";
    services_.ledger.touch();
    listener.restart.set(
        std::exchange(listener.back_off, std::min(listener.back_off * 2, kLongestRelisten)),
        [this, name] { listen(name); });
}

}  // namespace pastor

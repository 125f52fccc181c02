#pragma once

#include "core/api/wire.hpp"
#include "head/api/call.hpp"

// Each source file of the API ends with a table of its handlers and their rights.
namespace pastor::api {

/// `rehearses` changes nothing, but uses or shows the head's secrets.
enum class Effect { reads, rehearses, finishes_task, changes };

/// What a machine's agent may do through the bridge.
enum class ForAgents { no, own_tasks, yes };

struct Operation {
    std::string_view name;
    std::function<Json(Call&)> run;
    Effect effect;
    ForAgents for_agents = ForAgents::no;
};
using Operations = std::vector<Operation>;

/// One step of a long answer: nothing yet, an update, or the reply that ends it.
template <typename Op>
struct Next {
    // NOLINTBEGIN(google-explicit-constructor)
    Next(std::nullopt_t /*yet*/) {}
    Next(const typename Op::Reply& reply) : message(Json{{"ok", reply}}) {}
    template <typename Same = Op>
    Next(const typename Same::Update& update) : message(Json(update)) {}
    // NOLINTEND(google-explicit-constructor)

    std::optional<Json> message;
};

/// What a handler returns in place of a reply, to answer bit by bit or later. It is asked again
/// after each transaction. `expired` says that `Call::timeout` has passed.
template <typename Op>
using LongAnswer = std::function<Next<Op>(bool expired)>;

/// For a field that only some requests of an operation need.
template <typename T>
const T& required(const std::optional<T>& field, const char* key) {
    if (!field) {
        throw Error("usage_error", "the request lacks \"{}\"", key);
    }
    return *field;
}

template <typename Op>
Op request_of(const Call& call) {
    if constexpr (std::is_empty_v<Op>) {
        return {};
    } else {
        return call.request.get<Op>();
    }
}

template <typename Op>
Operation operation(typename Op::Reply (*handler)(Call&, const Op&), Effect effect) {
    return {Op::kName, [handler](Call& call) { return Json(handler(call, request_of<Op>(call))); },
            effect};
}

template <typename Op>
Operation operation(LongAnswer<Op> (*handler)(Call&, const Op&), Effect effect) {
    const auto run = [handler](Call& call) {
        call.feed = [next = handler(call, request_of<Op>(call))](bool expired) {
            return next(expired).message;
        };
        return Json();
    };
    return {Op::kName, run, effect};
}

/// An operation that is open to agents. They get only what its reply's `for_agents` names.
template <typename Op>
Operation operation(typename Op::Reply (*handler)(Call&, const Op&), Effect effect, ForAgents who) {
    const auto run = [handler](Call& call) {
        const auto reply = handler(call, request_of<Op>(call));
        return call.by_person() ? Json(reply) : Json(for_agents(reply));
    };
    return {Op::kName, run, effect, who};
}

Operations attention_operations();
Operations config_edit_operations();
Operations connector_operations();
Operations dashboard_operations();
Operations doctor_operations();
Operations fleet_operations();
Operations following_operations();
Operations job_operations();
Operations metrics_operations();
Operations outbox_operations();
Operations oversight_operations();
Operations permission_operations();
Operations pool_operations();
Operations prune_operations();
Operations repo_operations();
Operations sandbox_check_operations();
Operations spending_operations();
Operations task_change_operations();
Operations task_file_operations();
Operations task_query_operations();
Operations task_review_operations();
Operations task_run_operations();
Operations task_search_operations();
Operations terminal_operations();
Operations waiting_operations();
Operations workspace_operations();

/// Those of every file.
const Operations& all_operations();

/// The operation that the call names. Throws unless its caller may run it now.
const Operation& authorize(const Call& call);

}  // namespace pastor::api

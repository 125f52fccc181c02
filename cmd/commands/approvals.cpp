#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void show(const Invocation& call) {
    const Json requests = call.head.call({{"op", "approvals"}}, IfDown::start_head);
    if (call.json()) {
        return print_json(requests);
    }
    if (requests.empty()) {
        print("nothing is waiting for approval\n");
    }
    for (const Json& request : requests) {
        const std::string task = task_name(request.at("task").get<TaskId>());
        Fields fields;
        fields.add("task", fmt::format("{} on {}: {}", task, text_of(request, "machine"),
                                       clip(text_of(request, "title"), 60)));
        add_request(fields, request.get<api::ApprovalRow>());
        fields.add(
            "answer",
            fmt::format(
                "pastor task approve {0} --request {1}, or pastor task refuse {0} --request {1}",
                task, shell_quote(text_of(request, "request"))));
        print(&request == &requests.front() ? "" : "\n");
        fields.print();
    }
}

}  // namespace

Command approvals_command() {
    return {"approvals",
            "Show each request that waits for you: the whole command, its folder and the rule",
            "pastor approvals",
            {kJson},
            show};
}

}  // namespace pastor::cli

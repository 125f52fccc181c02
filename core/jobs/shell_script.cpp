#include "core/base/json.hpp"
#include "core/jobs/prompts.hpp"
#include "core/jobs/shell_context.hpp"

namespace pastor {

std::string shell_script(const Template& script, const Json& values) {
    ShellContext context;
    auto part = script.parts().begin();
    Strings variables;
    std::string assignments;
    const std::string body =
        script.expand(values, [&](const std::string& variable, const std::string& value) {
            context.read(part++->text);
            if (!is_item_variable(variable)) {
                context.read(value);
                return value;
            }
            const auto index =
                std::find(variables.begin(), variables.end(), variable) - variables.begin();
            const std::string name =
                fmt::format("pastor_{}_{}", replace_all(variable, ".", "_"), index + 1);
            if (index == std::ssize(variables)) {
                variables.push_back(variable);
                assignments += fmt::format("{}={}\n", name, shell_quote(without_controls(value)));
            }
            return context.reference(name);
        });
    return assignments + body;
}

}  // namespace pastor

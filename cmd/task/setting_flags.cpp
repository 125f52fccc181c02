#include "cmd/task/setting_flags.hpp"

#include "core/settings/rows.hpp"

namespace pastor::cli {
namespace {

std::string_view flag_name(std::string_view synopsis) {
    return synopsis.substr(0, synopsis.find(' '));
}

Json flag_value(const Invocation& call, std::string_view flag, const settings::Type& type) {
    using settings::FlagForm;
    const std::string text = call.value(flag).value();
    switch (type.flag_form) {
        case FlagForm::bare:
            return true;
        case FlagForm::text:
            return text;
        case FlagForm::repeated:
            return call.values(flag);
        case FlagForm::comma_list:
            return split(text, ',');
        case FlagForm::choice:
            if (!contains(type.choices(), text)) {
                throw UsageError(fmt::format("{} is one of: {}", flag, join(type.choices(), ", ")));
            }
            return text;
        case FlagForm::dollars:
            if (!parse_dollars(text)) {
                throw UsageError(fmt::format("{} takes US dollars, such as 2.50", flag));
            }
            return parse_dollars(text);
        case FlagForm::duration:
            if (call.duration(flag) == Seconds(0)) {
                throw UsageError(fmt::format("{} must be above zero", flag));
            }
            return call.duration(flag);
        case FlagForm::count:
            if (call.count(flag) < static_cast<std::size_t>(type.least)) {
                throw UsageError(fmt::format("{} must be at least {}", flag, type.least));
            }
            return call.count(flag);
        case FlagForm::none:
            break;
    }
    throw Error("runtime_error", "the type of {} cannot be given by a flag", flag);
}

/// Mistakes that have words of their own.
void check_special_flags(const Invocation& call) {
    if (const auto priority = call.value("--priority");
        priority && !from_name<Priority>(*priority)) {
        throw Error("unknown_priority", "there is no priority \"{}\"; use one of: {}",
                    clip(*priority, 80), all_names<Priority>());
    }
    if (call.count("--max-tokens") == 0U || call.count("--max-turns") == 0U) {
        throw UsageError("--max-tokens and --max-turns must be above zero");
    }
}

void apply_shorthand_flags(const Invocation& call, Layer& layer) {
    if (call.has("--no-fallback") && !layer.fallback) {
        layer.fallback.emplace();
    }
    if (call.has("--no-mcp") && !layer.mcp) {
        layer.mcp.emplace();
    }
    if (call.has("--worktree")) {
        layer.isolation = std::max(Isolation::worktree, layer.isolation.value_or(Isolation::none));
    }
}

}  // namespace

std::vector<Option> with_setting_flags(std::vector<Option> options, std::string_view rest_before) {
    const auto place_of = [&](std::string_view name) {
        return std::find_if(options.begin(), options.end(), [&](const Option& option) {
            return flag_name(option.synopsis) == name;
        });
    };
    for (const auto& row : settings::rows()) {
        const Option flag{row.flag.synopsis, row.flag.help};
        if (const auto place = place_of(flag_name(flag.synopsis)); place != options.end()) {
            *place = flag;
        } else if (!flag.synopsis.empty()) {
            options.insert(place_of(rest_before), flag);
        }
    }
    return options;
}

Layer layer_of(const Invocation& call) {
    check_special_flags(call);
    Layer layer;
    for (const auto& row : settings::rows()) {
        if (const std::string_view flag = flag_name(row.flag.synopsis); call.has(flag)) {
            const Json value = flag_value(call, flag, row.type);
            row.members.layer.set(layer, value);
            if (value.is_number() && row.members.layer.get(layer).dump() != value.dump()) {
                throw UsageError(fmt::format("{} is too large", flag));
            }
        }
    }
    apply_shorthand_flags(call, layer);
    return layer;
}

Strings batch_settings() {
    Strings keys;
    for (const auto& row : settings::rows()) {
        if (row.flag.in_batch) {
            keys.emplace_back(row.key);
        }
    }
    return keys;
}

}  // namespace pastor::cli

#include "core/base/json.hpp"
#include "core/tasks/setup.hpp"

namespace pastor {

PASTOR_JSON_SET_FIELDS(Request, flock, machine, repo, branch, ref, deliver, tags, layer, origin,
                       needs_containment, needs_declared_machine, kind, interactive, is_heads_repo,
                       commit, command, stranger)

namespace own_fields {
PASTOR_JSON_SET_FIELDS(Setup, kind, command, provider, api, account, has_daily_budget, model_args,
                       mode, may_go_unchecked, from, interactive, preparation, takes_feedback)
}  // namespace own_fields

void to_json(Json& json, const Setup& value) {
    own_fields::to_json(json, value);
    write_fields(json, static_cast<const HeadSettings&>(value));
    write_fields(json, static_cast<const RoundSettings&>(value));
    json.erase("env");
}

void from_json(const Json& json, Setup& value) {
    own_fields::from_json(json, value);
    read_fields(json, static_cast<HeadSettings&>(value));
    read_fields(json, static_cast<RoundSettings&>(value));
}

}  // namespace pastor

#include "core/settings/settings.hpp"

#include "core/settings/rows.hpp"

namespace pastor {
namespace {

using settings::Member;
using settings::Members;

/// Makes the objects on the way to a dotted path.
Json& make_path(Json& json, std::string_view path) {
    const auto dot = path.find('.');
    Json& child = json[std::string(path.substr(0, dot))];
    return dot == std::string_view::npos ? child : make_path(child, path.substr(dot + 1));
}

/// Leaves the member alone if the path is absent, so that a record from an older release loads.
template <typename Owner>
void read_member(const Json& json, std::string_view path, const Member<Owner>& member, Owner& of) {
    const auto dot = path.find('.');
    const auto found = json.find(std::string(path.substr(0, dot)));
    if (found != json.end() && dot == std::string_view::npos) {
        member.set(of, *found);
    } else if (found != json.end()) {
        read_member(*found, path.substr(dot + 1), member, of);
    }
}

/// A nested struct is written whole. Of the rest, what was never set is left out.
template <typename Owner>
void write_members(Json& json, Member<Owner> Members::*which, const Owner& of) {
    static const Owner fresh{};
    for (const auto& row : settings::rows()) {
        if (const Member<Owner>& member = row.members.*which; member.exists()) {
            Json value = member.get(of);
            if (contains(member.path, '.') || !value.empty() || !member.get(fresh).empty()) {
                make_path(json, member.path) = std::move(value);
            }
        }
    }
}

template <typename Owner>
void read_members(const Json& json, Member<Owner> Members::*which, Owner& of) {
    for (const auto& row : settings::rows()) {
        if (const Member<Owner>& member = row.members.*which; member.exists()) {
            read_member(json, member.path, member, of);
        }
    }
}

}  // namespace

SettingOrigin Settings::origin_of(const std::string& key) const {
    const auto found = from.find(key);
    return found != from.end() ? found->second : SettingOrigin{};
}

StringMap Settings::origins() const { return Json(from).get<StringMap>(); }

void to_json(Json& json, const Layer& value) {
    json = {{"sandbox", Json::object()}, {"limits", value.limits}};
    for (const auto& row : settings::rows()) {
        if (Json given = row.members.layer.get(value);
            row.may_stand_in(settings::kTask) && !given.is_null()) {
            make_path(json, row.members.layer.path) = std::move(given);
        }
    }
}

void from_json(const Json& json, Layer& value) {
    for (const auto& row : settings::rows()) {
        if (row.may_stand_in(settings::kTask)) {
            read_member(json, row.members.layer.path, row.members.layer, value);
        }
    }
}

void write_fields(Json& json, const HeadSettings& value) {
    write_members(json, &Members::head, value);
}

void write_fields(Json& json, const RoundSettings& value) {
    write_members(json, &Members::round, value);
}

void read_fields(const Json& json, HeadSettings& value) {
    read_members(json, &Members::head, value);
}

void read_fields(const Json& json, RoundSettings& value) {
    read_members(json, &Members::round, value);
}

void to_json(Json& json, const Sandbox& value) {
    RoundSettings around;
    around.containment.sandbox = value;
    Json all;
    write_fields(all, around);
    json = all["containment"]["sandbox"];
}

void from_json(const Json& json, Sandbox& value) {
    RoundSettings around;
    read_fields({{"containment", {{"sandbox", json}}}}, around);
    value = around.containment.sandbox;
}

}  // namespace pastor

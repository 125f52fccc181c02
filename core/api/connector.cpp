#include "core/api/connector.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(ConnectorKey, required, description)
PASTOR_API(ConnectorManifest, version, description, folder, mode, events, commands, config, secrets)
PASTOR_API_CONVERSIONS(ConnectorRow,
                       json = value.error ? Json::object()
                                          : Json(static_cast<const ConnectorManifest&>(value)),
                       from_json(json, static_cast<ConnectorManifest&>(value)), id, source, error)
PASTOR_API_EXTENDS(ConnectorDescription, ConnectorRow, env_file, secrets_set)
PASTOR_API(ConnectorTrial, items, count, cursor, warning, log)
PASTOR_API(ConnectorDescribe, name)
PASTOR_API(ConnectorInspect, folder)
PASTOR_API(ConnectorTry, name, job, since)

}  // namespace pastor::api

#include "core/api/task_files.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(FileRow, name, bytes)
PASTOR_API(TaskFiles, id)
PASTOR_API(FileContent, bytes)
PASTOR_API(TaskFile, id, name)
PASTOR_API(ServiceLog, id, service, text, cursor)
PASTOR_API(TaskServiceLog, id, service, lines, cursor, follow)

}  // namespace pastor::api

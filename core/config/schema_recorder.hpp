#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// While one exists, it records what each `Table` is asked for. So a file's JSON Schema comes from
/// the code that reads the file, and the two cannot differ.
class SchemaRecorder {
public:
    /// In the sample that is read, this key stands for every name of the user's choosing.
    static constexpr const char* kAnyName = "any";

    SchemaRecorder();
    SchemaRecorder(const SchemaRecorder&) = delete;
    ~SchemaRecorder();

    /// `shape` is a piece of schema, as JSON.
    static void note(const std::string& file, const std::string& path, std::string_view shape);
    static bool is_recording();

    /// Of the file that has this name.
    Json schema(const std::string& file) const;

private:
    /// By file and dotted path.
    std::map<std::string, std::map<std::string, Strings>> noted_;
};

}  // namespace pastor

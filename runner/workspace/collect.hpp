#pragma once

#include "core/base/redact.hpp"
#include "runner/workspace/view.hpp"

// Every process of the task must be gone before either of these.
namespace pastor {

struct Collected {
    event::Changed changed;
    /// Redacted.
    std::string diff;
};

/// Gathers all that differs from the base, committed or not, into pastor's own repository, which
/// checks each object. Collecting the same files again gives the same commit. What was not
/// committed gets `subject` as its message, or else one that names its files.
Collected collect(const View& view, const Redactor& redactor, const std::string& subject);

/// A sentence for each piece of work in the workspace that the last collection does not have.
Strings unsaved_work(const View& view, const Redactor& redactor);

}  // namespace pastor

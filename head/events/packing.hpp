#pragma once

#include "core/store/store.hpp"

// Between the record of a task's event and the form in which it is stored.
namespace pastor {

/// Empties each field that may quote a prompt or output, and returns the change that puts them
/// back. Every field keeps its type.
Json take_text(Json& record);

/// Takes out of a whole record what is stored elsewhere, or follows from the rest of it.
void strip_record(Json& record);
void restore_record(Store& store, TaskId task, Json& record);

/// The part of a stripped record without text that many tasks have in common.
Json template_of(Json record);

/// Moves `record` on from the task's previous event to this one. Both are stripped, without text.
void advance_record(Json& record, const StoredEvent& event);

}  // namespace pastor

#pragma once

#include "head/state/ledger.hpp"

// What goes into the audit trail. Programs depend on its fields: add to them, but never change one.
namespace pastor::audit {

/// Adds what a machine reported, if that belongs in the trail. `task` is as it was before.
void report(Ledger& ledger, const Task& task, const RoundEvent& event);

void answer(Ledger& ledger, const Task& task, const event::Asked& asked, const order::Answer& given,
            const std::string& by);
/// The approver leaves a request to a person.
void referral(Ledger& ledger, const Task& task, const event::Asked& asked, const std::string& by,
              const std::string& reason);

/// A call that the head itself has passed on or refused, which is more than a machine's word.
void seen_by_head(Ledger& ledger, const Task& task, const AuditRecord& record);

/// Something else that a person did to a task, such as "resumed".
void action(Ledger& ledger, const Task& task, const char* kind, const std::string& by);

}  // namespace pastor::audit

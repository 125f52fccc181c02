#pragma once

#include "agents/adapter.hpp"

// What the adapters share on the head: fitting a setup to an agent's flags, or refusing it.
namespace pastor {

/// The program, then `fixed`, then the model's and the agent's arguments.
Strings command_line(const Setup& setup, const char* program, const Strings& fixed = {});

/// The model's arguments, then the agent's.
Strings user_arguments(const Setup& setup);

/// Under any restriction, throws unless each of the user's arguments is one of `harmless` with its
/// value. An entry such as "-c key=" also fixes how that value begins.
void vet_flags(const Setup& setup, const Strings& harmless);

/// Throws for the first deny or ask of which `gap_in` says why nothing holds it.
void vet_rules(const Setup& setup,
               const std::function<std::optional<std::string>(const Rule&, Decision)>& gap_in);

/// Whether a conversation's id, which came from a machine, is fit for a command line.
bool is_conversation_id(const std::optional<std::string>& id);

/// The words of each denied command that is a plain prefix, as agents' own rules can say it.
std::vector<Strings> denied_prefixes(const Lists& lists);

/// Whether a rule of `rules` is about this tool, with or without a detail.
bool mentions_tool(const Rules& rules, std::string_view tool);
bool denies_tool(const Lists& lists, std::string_view tool);
/// Whether all of a tool is allowed, and no deny or ask is about any of it.
bool allows_freely(const Lists& lists, std::string_view tool);

}  // namespace pastor

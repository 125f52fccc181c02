"""What GitHub acts on in Markdown and in commit messages."""

import re

MENTION = r"(?<![\w`/])@([A-Za-z0-9][\w-]*)"
CLOSING = (
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    r"(?:(?:owner/app)?#|GH-|https://github\.example/owner/app/issues/)(\d+)"
)


def outside_code(markdown):
    return re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", markdown)


def closed_by(text):
    return {int(number) for number in re.findall(CLOSING, text)}

"""Users' text, made safe to show."""

import re

# Control characters, those that reverse the direction of a line, and undecodable bytes of a path.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(value: object) -> str:
    """A label or a name as text that cannot steer a terminal or garble a page."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))

"""How results are shown. A result describes itself once, as `blocks`.

`terminal`, `pages` and `figures` draw blocks and know no result, so they cannot disagree. The
last two need the `report` extra.
"""

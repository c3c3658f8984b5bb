"""Recognized column headings, and regular expressions for numbers, dates and times of day."""

import re
from typing import NamedTuple

_HEADINGS_BY_ROLE = {
    "source": "source src from origin orig sender caller u i a node1 id1 user1 author1 ego signer rater",
    "target": "target tgt dst dest destination to receiver recipient callee v j b node2 id2 user2 "
    "author2 alter signee ratee",
    "time": "time date datetime timestamp ts t day month year step timestep snapshot period when "
    "epoch unixtime created createdat week wave yearmonth yyyymm yyyymmdd",
    "start": "start begin first onset since validfrom startdate starttime begindate firstseen",
    "end": "end stop last until terminus validto enddate endtime lastseen",
    "weight": "weight weights w count counts n frequency freq strength flow flows volume value "
    "amount trips flights passengers calls messages contacts",
}
_ROLE_BY_HEADING = {
    word: role for role, words in _HEADINGS_BY_ROLE.items() for word in words.split()
}

# In two-mode data, a heading of each list names the two kinds of node.
_HEADINGS_BY_NODE_KIND = {
    "source": "user|customer|client|buyer|author|person|people|member|actor|student|director|reviewer"
    "|voter|editor|developer|contributor|patient|legislator|employee|inventor|investor|reader"
    "|listener|player|participant|visitor|country|pollinator",
    "target": "item|product|movie|film|paper|article|publication|doi|document|book|isbn|song|track"
    "|artist|album|page|post|thread|topic|tag|hashtag|subreddit|video|game|event|meeting|group|club"
    "|board|committee|company|firm|organi[sz]ation|course|bill|repo|repository|project|patent"
    "|business|venue|store|plant",
}
_KIND_SUFFIX = "s?(id|idx|index|name|key|code|title|number|no)?"
RATING_HEADINGS = ("rating", "score", "stars", "sign", "vote", "trust", "sentiment", "polarity")
NODE_NAME_HEADINGS = ("node", "id")
_KONECT_FIRST_LINE = re.compile(r"%\s*(?P<format>sym|asym|bip)\s+(?P<weights>[a-z]+)\s*")

_TIME_HINT = re.compile(
    r"time|date|year|month|week|day|hour|minute|second|step|frame|round|tick|^t_|_(t|s|sec|ms)$",
    re.IGNORECASE,
)

NUMBER_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
THREE_DIGIT_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}$")  # thousands, or three decimals
TIME_OF_DAY_PATTERN = re.compile(r"\d{1,2}:\d\d")
MONTH_NAME_REGEX = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?"
)
DATE_PATTERN = re.compile(
    rf"\d{{4}}[-/]\d\d?(?!\d)|\d{{4}}\.\d\d?\.\d\d?(?![.\d])|\d\d?([-/.])\d\d?\1\d{{2,4}}(?![.\d])|\d{{8}}T\d"
    rf"|(\w+,? )?(\d\d?\w{{0,2}}[- ])?({MONTH_NAME_REGEX})\.?[- ,]+\d",
    re.IGNORECASE,
)


class KonectDeclaration(NamedTuple):
    """The first line of KONECT's ``out.*`` files (Kunegis, the KONECT handbook).

    Their columns are two nodes, a weight and a time.
    """

    format: str
    weights: str

    @property
    def is_dynamic(self) -> bool:
        """Whether the third column is +1 for a link that is added, and -1 for one that is removed."""
        return self.weights == "dynamic"

    @property
    def has_weights(self) -> bool:
        """Whether the third column is a weight. Ratings are not: a rating of 0 is still a link."""
        return self.weights not in ("dynamic", "weighted", "multiweighted")


def parse_konect_declaration(first_line: str) -> KonectDeclaration | None:
    match = _KONECT_FIRST_LINE.fullmatch(first_line)
    return KonectDeclaration(**match.groupdict()) if match else None


def normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def get_heading_role(heading: str) -> str | None:
    normalized = normalize_heading(heading)
    if normalized.startswith("duration"):  # a unit may follow, as in duration_min
        return "duration"
    return _ROLE_BY_HEADING.get(normalized) or _ROLE_BY_HEADING.get(
        re.sub(r"(node|airport)?(id|name)?$", "", normalized, count=1)
    )


def has_time_hint(heading: str) -> bool:
    """Match headings such as ``t_sec`` or ``Round``, which suggest a time but are not conclusive."""
    return bool(_TIME_HINT.search(heading))


def has_endpoint_headings(fields: list[str]) -> bool:
    """Return whether ``fields`` include a source and a target heading.

    Single letters are ignored, because they could be node names.
    """
    return {"source", "target"} <= {
        get_heading_role(field) for field in fields if len(normalize_heading(field)) > 1
    }


def get_node_kind(heading: str) -> str | None:
    """Return "source" for a heading such as ``user_id``, and "target" for one such as ``item_id``."""
    for kind, words in _HEADINGS_BY_NODE_KIND.items():
        if re.fullmatch(f"({words}){_KIND_SUFFIX}", normalize_heading(heading)):
            return kind
    return None


def has_two_mode_headings(fields: list[str]) -> bool:
    return {"source", "target"} <= set(map(get_node_kind, fields))


def check_one_mode(project: str | None, name: str, evidence: str, sides: str = "") -> None:
    """Raise ValueError unless ``project`` is set, for data that ``evidence`` shows to be two-mode."""
    if project is None:
        raise ValueError(
            f"{name} is two-mode (bipartite): {evidence}. Pass project='source' or project='target' "
            f"(--project) to link the nodes of one kind that share a partner{sides}"
        )


def check_konect_format(
    declaration: KonectDeclaration | None, name: str, project: str | None
) -> None:
    """Raise ValueError if a KONECT file is bipartite without ``project``, or undirected with it."""
    if declaration and declaration.format == "bip":
        check_one_mode(project, name, "it declares 'bip'", "; the source is the first column")
    elif declaration and declaration.format == "sym" and project:
        raise ValueError(
            f"project must be None for {name}, which declares one kind of node, got {project!r}"
        )


def is_time(field: str) -> bool:
    return bool(NUMBER_PATTERN.match(field) or DATE_PATTERN.match(field))

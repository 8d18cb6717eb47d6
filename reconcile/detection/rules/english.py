"""The closed word classes of English that the rules rely on."""

from memories.rules.search import periods


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
AUXILIARIES = _words("is are am was were be been being has have had do does did get gets got 's")
PREPOSITIONS = _words("of in on at to from by for with as into onto via per under over about through within")
PRONOUNS = _words("i me my we us our you your he him his she her it its they them their")
FUNCTION_WORDS = (
    ARTICLES
    | AUXILIARIES
    | PREPOSITIONS
    | PRONOUNS
    | _words("and or but so that which who where this these those there than then also too very just")
)
FINITE = _words("is are am was were has have had does do did can will must may should")
BEFORE_NOUNS = ARTICLES | PREPOSITIONS | _words("'s my our your his her its their and")
# A sentence that starts with one of these leans on an earlier one.
BACK_REFERENCES = _words("he she it they this that these those his her its their each both")

NEGATIONS = _words("not no never none nobody nothing nowhere neither nor without")
# Verbs that deny what follows them.
DENIALS = _words(
    """avoid avoids avoided stop stops stopped quit quits refuse refuses refused lack lacks ceased forbid
    forbids forbidden prohibit prohibits prohibited ban bans banned"""
)
NEGATIVE_PREFIXES = ("un", "non", "non-", "dis", "in", "im", "il", "ir", "de")

# Each line is one scale; words on different sides of the bar are opposites.
_OPPOSITES = """
    enable enabled enables on | disable disabled disables off
    like likes love loves enjoy enjoys adore adores | dislike dislikes hate hates detest detests loathes
    allow allows allowed permit permits permitted | block blocks blocked deny denies denied
    accept accepts accepted approve approves approved | reject rejects rejected decline declines declined
    required mandatory compulsory | optional
    include includes included | exclude excludes excluded
    open opens | closed closes shut
    true yes | false
    public | private
    pass passes passed passing succeeds succeeded | fail fails failed failing
    increase increases increased | decrease decreases decreased
    alive | dead
    present | absent
    online | offline
"""
POLES = {
    word: (scale, side)
    for scale, line in enumerate(_OPPOSITES.strip().splitlines())
    for side, words in enumerate(line.split("|"))
    for word in words.split()
}

# Words that limit a statement, each under the name of its meaning.
_QUALIFIERS = {
    "only": "only solely exclusively",
    "always": "always",
    "usually": "usually normally typically generally mostly mainly often frequently",
    "sometimes": "sometimes occasionally",
    "rarely": "rarely seldom hardly barely",
    "some": "some several partly partially",
    "first": "first",
    "second": "second",
    "last": "last final",
    "few": "few",
    "many": "many",
    "most": "most",
    "least": "least",
    "perhaps": "might maybe perhaps possibly probably likely allegedly reportedly apparently",
    "can": "can could may",
    "should": "should ought",
    "will": "will would",
    "roughly": "approximately roughly around nearly almost ~",
    "more": "more above over exceeds > >=",
    "less": "less fewer below under < <=",
    "before": "before until till prior earlier",
    "after": "after since later",
    "if": "if when whenever provided",
    "unless": "unless except excluding",
    "or": "or either",
    "formerly": "formerly former previously originally",
    "temporarily": "temporarily temporary",
}
QUALIFIERS = {word: meaning for meaning, words in _QUALIFIERS.items() for word in words.split()}

MONTHS, WEEKDAYS = frozenset(periods.MONTHS), frozenset(periods.WEEKDAYS)
SEASONS = _words("spring summer autumn winter q1 q2 q3 q4")
RELATIVE_DAYS = _words("yesterday today tonight tomorrow last ago recently")
PAST_MARKERS = _words(
    """was were had did went took ran got made saw met won lost came gave bought sold spent ate left broke
    found paid sent wrote flew drove fell began held"""
)

EXCEPTIONS = _words("exception exceptions except exempt exempted exemption unlike override overrides")
SWEEPING = _words("all every each only no none never nobody nothing entirely always")
ADDITIONS = _words("also too another additionally additional")
CHANGES = _words(
    """now anymore longer instead moved switched replaced changed migrated stopped quit dropped cancelled
    canceled retired renamed transferred removed abandoned scrapped postponed rescheduled deprecated"""
)

# Frequent in other languages of the Latin alphabet, and not English words.
FOREIGN = _words(
    """
    der das und ist nicht ein eine einen mit für auf von im dem zu wird sind kein keine wohnt um bei beträgt
    le les des est une et du pas dans pour avec sur sont à au aux qui ne habite
    el los las es una del que por para está y en tiene vive se la de
    il di che è della gli sono ha nel alle
    não é uma em os dos com na tem
    het een niet zijn voor op naar heeft woont
    och är inte att på för og er ikke til har av bor
    nie jest się że w z ze je
    ve bir için değil yang dan tidak adalah ja ei
    """
)

"""The engine's one table of words that exclude each other."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from engine.text.tokenization import stem_word

# The spellings of one term.
Term = tuple[str, ...]

# In each table, colons separate the terms of a set, and commas the spellings of a term. Spellings at the same index
# replace each other, as "largest" does "smallest".
# These terms mean the same from every point of view.
_ABSOLUTE_TERMS = """
min,minimum,minimal,smallest,lowest,shortest:max,maximum,maximal,largest,highest,longest width:height first:last
left,leftmost:right,rightmost top:bottom row,rows,row,rows:column,columns,col,cols upper,uppercase:lower,lowercase
horizontal,horizontally:vertical,vertically next,next:previous,prev latitude,lat:longitude,lon ascending:descending
foreground:background x:y:z
"""
# One thing can have both of these terms: a function's input is its caller's output.
_RELATIVE_TERMS = """
start,beginning,begin,starting:end,end,end,ending input,inputs:output,outputs before:after head:tail front:back
source,src,source,source:destination,dst,dest,target client:server local:remote public:private inner:outer rx:tx
request,req:response,resp readable,reader:writable,writer sine,sin:cosine,cos odd:even high:low encoder:decoder
signed:unsigned prefix:suffix leading:trailing positive:negative incoming,inbound:outgoing,outbound sender:receiver
enabled:disabled earliest:latest oldest:newest producer:consumer floor:ceiling encryption:decryption success:failure
numerator:denominator red:green:blue:alpha north:south:east:west up:down:left:right roll:pitch:yaw tcp:udp pre:post
trace:debug:info:warning:error:fatal forward:backward forward:reverse linear:angular internal:external
major:minor degrees:radians stdin:stdout:stderr
"""
_VERBS = """
get:set add,insert,append,create:remove create,allocate:destroy start:stop enable:disable read:write encode:decode
acquire:release show:hide increment:decrement increase:decrease open:close add:subtract multiply:divide
connect:disconnect encrypt:decrypt compress:decompress expand:collapse maximize:minimize accept:reject grant:revoke
undo:redo include:exclude upload:download send:receive push:pop,pull enqueue:dequeue attach:detach import:export
pause:resume serialize:parse enter:exit enter,join:leave select:deselect promote:demote commit:rollback
append:prepend split:join
"""


def _iterate_pairs(table: str) -> Iterator[tuple[Term, Term]]:
    """Yield each ordered pair of terms that exclude each other in `table`."""
    for terms in table.split():
        yield from permutations((tuple(term.split(",")) for term in terms.split(":")), 2)


def _index_pairs(table: str) -> dict[str, list[tuple[Term, Term]]]:
    pairs = defaultdict(list)
    for term, opposite in _iterate_pairs(table):
        for spelling in set(term):
            pairs[spelling].append((term, opposite))
    return dict(pairs)


# By spelling: the spelling's own term, with each term that excludes it.
ABSOLUTE_OPPOSITES = _index_pairs(_ABSOLUTE_TERMS)
_TERM_OPPOSITES = _index_pairs(_ABSOLUTE_TERMS + _RELATIVE_TERMS)
OPPOSITE_VERBS = frozenset(
    (verb, other) for verbs, others in _iterate_pairs(_VERBS) for verb in verbs for other in others
)


def find_opposite_spelling(word: str, opposite: str) -> str | None:
    """Return the spelling of `opposite` that corresponds to `word`: "maximum" for "minimum" and "max"."""
    pairs = _TERM_OPPOSITES.get(word, ())
    return next((other[term.index(word)] for term, other in pairs if opposite in other), None)


def are_opposite_verbs(word: str, other: str) -> bool:
    """Return whether the lower-case words are inflections of verbs that exclude each other."""
    stems = stem_word(word), stem_word(other)
    return any(stems == (stem_word(verb), stem_word(opposite)) for verb, opposite in OPPOSITE_VERBS)


def are_opposite_terms(word: str, other: str) -> bool:
    """Return whether the lower-case nouns or adjectives exclude each other."""
    return find_opposite_spelling(word, other) is not None

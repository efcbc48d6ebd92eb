"""Synonym and antonym relations between action verbs."""

import re
from functools import cache, lru_cache
from itertools import product

from engine.text.antonyms import OPPOSITE_VERBS
from engine.text.tokenization import split_words
from engine.text.verbs import VERBS

# Each group is named for its first verb. A verb may be in several.
_GROUPS = """
get return retrieve fetch obtain give provide yield peek query find lookup look read calculate compute
check test determine tell indicate verify validate decide
set assign specify update change configure modify store define adjust put
add append insert push put prepend register attach enqueue install bind subscribe
remove delete erase drop pop unregister deregister detach discard dequeue uninstall purge strip unsubscribe
clear reset unset erase wipe empty purge
create build construct allocate initialize initialise init instantiate generate setup
destroy free deallocate dispose release deinit deinitialize uninitialize cleanup clean finalize tear delete
start begin launch resume initiate spawn
stop end finish terminate shutdown shut pause suspend cancel abort kill
enable activate allow arm
disable deactivate disallow disarm
read load receive restore import
write save store send transmit persist
encode serialize marshal stringify pack
decode deserialize unmarshal parse unpack
acquire lock grab
release unlock
show display
increment increase raise grow
decrement decrease reduce lower shrink
"""
# Groups that are no antonyms, but whose actions rarely describe one function.
_CONFLICTING_PAIR_LIST = """
get:add get:remove get:clear get:write get:enable get:disable check:set check:enable check:disable add:clear set:clear
set:remove
"""
# A name that starts with one of these is a predicate.
_PREDICATE_PREFIXES = frozenset(["is", "has", "can", "should", "are", "contains", "supports", "was"])
_ABBREVIATIONS = {
    "del": "delete",
    "rm": "remove",
    "alloc": "allocate",
    "dealloc": "deallocate",
    "recv": "receive",
    "inc": "increment",
    "incr": "increment",
    "dec": "decrement",
    "decr": "decrement",
    "unref": "decrement",
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "calc": "calculate",
    "fini": "finalize",
    "new": "create",
    "teardown": "tear",
    "config": "configure",
    "clr": "clear",
}
_NOUN_LIST = (
    "new sub config store group count request empty cache log map list queue stream record filter link lock index "
    "hash block signal format output test project sample transfer transform trigger patch archive broadcast"
)
_NOUNS = frozenset(_NOUN_LIST.split())
# Too generic to contradict a name: "Updates the index" may describe `removeTag`.
_GENERIC_VERB_LIST = (
    "update change configure modify adjust define specify put calculate compute find look provide give yield query "
    "determine indicate tell decide verify validate generate build finish end empty strip raise lower allow spawn"
)
GENERIC_VERBS = frozenset(_GENERIC_VERB_LIST.split())
# Actions so specific that one does not describe a function named for another.
_CONCRETE_VERB_LIST = (
    "get check set add remove clear create destroy start stop enable disable read write encode decode acquire release "
    "show hide increment decrement open close subtract multiply divide connect disconnect encrypt decrypt compress "
    "decompress rename copy move format sort filter list draw rotate scale translate resize split merge join compare "
    "replace print wait sign count flip reverse swap restart round shuffle"
)
_CONCRETE_VERBS = frozenset(_CONCRETE_VERB_LIST.split())
# Exceptions: pairs of actions that can describe the same function.
_COMPATIBLE_PAIR_LIST = """
add:set add:create add:write add:merge add:increment add:enable add:start set:create set:write set:enable set:disable
set:replace set:copy set:move set:rename set:resize set:increment create:copy create:write create:open create:start
create:encode create:decode create:read create:enable get:create get:check get:list get:format get:count get:copy
get:decode get:open get:acquire get:filter get:compare check:compare check:wait read:decode read:copy read:open
write:encode write:copy write:print write:format encode:format show:print show:draw show:open show:list print:list
clear:close clear:destroy close:stop close:destroy close:release close:disconnect close:hide stop:destroy stop:disable
remove:destroy remove:release destroy:release start:open start:enable start:connect open:connect move:translate
move:rename scale:resize scale:multiply merge:join remove:filter remove:stop remove:disable remove:close
remove:clear
"""
_COMPATIBLE_PAIRS = {frozenset(pair.split(":")) for pair in _COMPATIBLE_PAIR_LIST.split()}
_CANONICAL_VERBS = {"return": "get", "retrieve": "get", "delete": "remove", "free": "destroy", "initialize": "create"}
_VERBS_BY_GROUP = {line.split()[0]: line.split() for line in _GROUPS.strip().split("\n")}
_OPPOSED_PAIRS = {
    *map(frozenset, OPPOSITE_VERBS),
    *(frozenset(pair.split(":")) for pair in _CONFLICTING_PAIR_LIST.split()),
}


@cache
def get_verb_groups(verb: str) -> frozenset[str]:
    return frozenset([verb, *(name for name, members in _VERBS_BY_GROUP.items() if verb in members)])


def get_synonyms(verb: str) -> set[str]:
    return {verb, *(member for name in get_verb_groups(verb) for member in _VERBS_BY_GROUP.get(name, ()))}


def _is_prefixed_inverse(first: str, second: str) -> bool:
    return any(first == prefix + second for prefix in ("un", "de"))


@cache
def are_synonyms(first: str, second: str) -> bool:
    is_opposed_pair = frozenset((first, second)) in _OPPOSED_PAIRS
    return bool(get_verb_groups(first) & get_verb_groups(second)) and not is_opposed_pair


@cache
def are_opposed(first: str, second: str) -> bool:
    if _is_prefixed_inverse(first, second) or _is_prefixed_inverse(second, first):
        return True
    return not are_synonyms(first, second) and any(
        frozenset((first_group, second_group)) in _OPPOSED_PAIRS
        for first_group in get_verb_groups(first)
        for second_group in get_verb_groups(second)
    )


def are_antonyms(first: str, second: str) -> bool:
    """Return whether the two verbs themselves are opposites, not only their groups."""
    pair = _CANONICAL_VERBS.get(first, first), _CANONICAL_VERBS.get(second, second)
    return _is_prefixed_inverse(first, second) or _is_prefixed_inverse(second, first) or pair in OPPOSITE_VERBS


def are_indirect_antonyms(first: str, second: str) -> bool:
    """Return whether the verbs are synonyms of two antonyms, as "load" and "store" are."""
    return any(pair in OPPOSITE_VERBS for pair in product(get_verb_groups(first), get_verb_groups(second)))


@cache
def are_distinct_actions(first: str, second: str) -> bool:
    """Return whether the verbs name different actions, opposite or not, such as rename and copy."""
    pairs = [
        frozenset((first_group, second_group))
        for first_group in get_verb_groups(first) & _CONCRETE_VERBS
        for second_group in get_verb_groups(second) & _CONCRETE_VERBS
    ]
    return are_opposed(first, second) or (
        bool(pairs) and not are_synonyms(first, second) and _COMPATIBLE_PAIRS.isdisjoint(pairs)
    )


@lru_cache(maxsize=20_000)
def extract_action_verbs(name: str) -> tuple[str, ...]:
    """Return the actions that an identifier states, in order."""
    # `UnRegister` is one word.
    words = re.sub(r"\b(un|de|dis) ", r"\1", " ".join(split_words(name))).split()
    candidates = (word for index, word in enumerate(words) if word not in _NOUNS or index in (0, len(words) - 1))
    verbs = ("check" if word in _PREDICATE_PREFIXES else _ABBREVIATIONS.get(word, word) for word in candidates)
    return tuple(verb for verb in verbs if verb in VERBS)


@lru_cache(maxsize=20_000)
def extract_topic_words(name: str) -> tuple[str, ...]:
    """Return the words of `name` without its first verb: `addServer` and `updateServer` give "server"."""
    words = split_words(name)
    index = next(
        (index for index in range(len(words)) if extract_action_verbs("_".join(words[: index + 1]))), len(words)
    )
    return (*words[:index], *words[index + 1 :])
